import java.nio.ByteOrder.LITTLE_ENDIAN
import java.nio.channels.FileChannel
import java.nio.file.Paths
import java.util.StringTokenizer

import scala.collection.mutable
import scala.jdk.CollectionConverters._
import scala.reflect.ClassTag
import scala.util.Using

import com.fasterxml.jackson.databind.ObjectMapper
import com.fasterxml.jackson.module.scala.DefaultScalaModule
import org.apache.spark.rdd.RDD
import org.apache.spark.{HashPartitioner, SparkConf, SparkContext}

/** The workloads on Spark's RDDs. It answers compare.py as src/engine.rs does, but for memory. */
object SparkEngine {

  /** A result in memory. Calling it gives the checksum, which is not timed. */
  type Outcome = () => Seq[Any]

  /** Shuffles of many keys are faster in more partitions than threads. */
  val ManyPartitions = 16

  /** A summary of some temperatures, in tenths of a degree. */
  final class Readings(var low: Int, var high: Int, var sum: Long, var count: Long) extends Serializable {
    def add(otherLow: Int, otherHigh: Int, otherSum: Long, otherCount: Long): Readings = {
      low = low.min(otherLow)
      high = high.max(otherHigh)
      sum += otherSum
      count += otherCount
      this
    }
  }

  def parseReading(line: String): (String, Int) = {
    val separator = line.lastIndexOf(';')
    var tenths = 0
    var at = separator + 1
    while (at < line.length) {
      val digit = line.charAt(at) - '0'
      if (digit >= 0) tenths = tenths * 10 + digit
      at += 1
    }
    (line.substring(0, separator), if (line.charAt(separator + 1) == '-') -tenths else tenths)
  }

  def digest(rows: RDD[(Long, Long)]): BigInt = {
    val hashes = rows.map { case (a, b) =>
      val hash = (a * 0x9e3779b97f4a7c15L + b) * 0x9e3779b97f4a7c15L
      hash ^ (hash >>> 32)
    }
    BigInt(hashes.fold(0L)(_ + _)).mod(BigInt(1) << 64)
  }

  def readShare(path: String, share: Int, shares: Int): Iterator[Long] =
    Using.resource(FileChannel.open(Paths.get(path))) { file =>
      val Seq(start, end) = Seq(share, share + 1).map(file.size / 8 * _ / shares * 8)
      val bytes = file.map(FileChannel.MapMode.READ_ONLY, start, end - start)
      val numbers = bytes.order(LITTLE_ENDIAN).asLongBuffer
      Iterator.fill(numbers.limit())(numbers.get())
    }

  /** Computes the rows and keeps one array for each partition, which is Spark's cheapest cache. */
  def held[T: ClassTag](rows: RDD[T]): RDD[T] = {
    val arrays = rows.glom().cache()
    arrays.count()
    arrays.flatMap(_.iterator)
  }

  def outcome[R](result: R)(checksum: R => Seq[Any]): Outcome = () => checksum(result)

  def prepare(sc: SparkContext, workload: String, data: String): () => Outcome = {
    val threads = sc.defaultParallelism
    def load[T: ClassTag](read: Int => Iterator[T]): RDD[T] = {
      val rows = sc.parallelize(0 until threads, threads).flatMap(read).cache()
      rows.count()
      rows
    }
    def column(name: String) = load(readShare(s"$data/$name.i64", _, threads))
    def pairs(name: String) = load { share =>
      readShare(s"$data/$name.key.i64", share, threads).zip(readShare(s"$data/$name.value.i64", share, threads))
    }
    def ofPairs(rows: RDD[(Long, Long)]): Seq[Any] = Seq(rows.count(), digest(rows))
    def ofSet(rows: RDD[Long]): Seq[Any] = ofPairs(rows.map((_, 0L)))

    workload match {
      case "narrow" =>
        val numbers = column(workload)
        () => outcome(numbers.map(_ * 3 + 1).filter(_ % 7 != 0).map(x => x ^ (x >> 3)).reduce(_ + _))(Seq(_))

      case "wordcount" =>
        () => {
          val words = sc.textFile(s"$data/words.txt", threads).flatMap(new StringTokenizer(_).asScala)
          val counts = words.map(word => (word.toString, 1L)).reduceByKey(_ + _, threads)
          outcome(counts.map(_.swap).top(10))(_.toSeq.flatMap(_.swap.productIterator))
        }

      case "stations" =>
        () => {
          val readings = sc.textFile(s"$data/stations.txt", threads).map(parseReading)
          val summaries = readings.combineByKey[Readings](
            (t: Int) => new Readings(t, t, t, 1),
            (a: Readings, t: Int) => a.add(t, t, t, 1),
            (a: Readings, b: Readings) => a.add(b.low, b.high, b.sum, b.count),
            threads)
          outcome(summaries.collect()) { rows =>
            def weighted(tenths: Readings => Double) =
              rows.map(row => row._1.getBytes("UTF-8").map(_ & 0xff).sum * tenths(row._2) / 10).sum
            Seq[Any](rows.length, weighted(_.low), weighted(r => r.sum.toDouble / r.count), weighted(_.high))
          }
        }

      case "group_few" =>
        val rows = pairs(workload)
        () => outcome(held(rows.reduceByKey(_ + _, threads)))(ofPairs)

      case "group_many" =>
        // With this many keys, it is faster not to combine before the shuffle.
        val rows = pairs(workload)
        () => outcome(held(rows.partitionBy(new HashPartitioner(64)).reduceByKey(_ + _)))(ofPairs)

      case "join" =>
        // Broadcasting the small side is faster than `join`.
        val (left, right) = (pairs("join_left"), pairs("join_right"))
        () => {
          val small = sc.broadcast(right.collect().unzip)
          val products = left.mapPartitions { rows =>
            val table = mutable.LongMap.fromZip(small.value._1, small.value._2)
            rows.map(row => row._2 * table.getOrElse(row._1, 0L))
          }
          outcome(products.reduce(_ + _))(Seq(_))
        }

      case "sort" =>
        val rows = pairs(workload)
        () =>
          outcome(held(rows.sortByKey(numPartitions = ManyPartitions))) { sorted =>
            ofPairs(sorted) :+ digest(sorted.keys.zipWithIndex())
          }

      case "intersection" =>
        val (left, right) = (column("set_left"), column("set_right"))
        () => outcome(held(left.intersection(right, ManyPartitions)))(ofSet)

      case "subtract" =>
        val (left, right) = (column("set_left"), column("set_right"))
        () => outcome(held(left.subtract(right, ManyPartitions)))(ofSet)

      case "top" =>
        val numbers = column(workload)
        () => outcome(numbers.top(100))(top => ofPairs(sc.parallelize(top.toSeq).zipWithIndex()))

      case "pagerank" =>
        val edges = pairs("edges")
        () => {
          val byPage = new HashPartitioner(threads)
          val links = edges.groupByKey(byPage).mapValues(_.toArray).cache()
          val ranks = (1 to 10).foldLeft(links.mapValues(_ => 1.0)) { (ranks, _) =>
            val shares = links.join(ranks).flatMap { case (_, (targets, rank)) =>
              targets.iterator.map((_, rank / targets.length))
            }
            shares.reduceByKey(byPage, _ + _).mapValues(0.15 + 0.85 * _)
          }
          outcome(held(ranks)) { rows =>
            Seq[Any](rows.count(), rows.values.sum(), rows.map(row => row._2 * (row._1 & 1023)).sum())
          }
        }
    }
  }

  def main(arguments: Array[String]): Unit = {
    val Array(workload, data, runs) = arguments
    val settings = Map(
      "spark.driver.bindAddress" -> "127.0.0.1",
      "spark.driver.host" -> "127.0.0.1",
      "spark.ui.enabled" -> "false",
      "spark.log.level" -> "ERROR",
      "spark.kryo.referenceTracking" -> "false",
      "spark.kryoserializer.buffer.max" -> "1g",
      "spark.broadcast.compress" -> "false",
      "spark.shuffle.compress" -> "false",
      "spark.shuffle.spill.compress" -> "false",
      "spark.hadoop.fs.local.block.size" -> (1L << 30).toString)
    val records = Array[Class[_]](classOf[Readings], (0L, 0L).getClass, (0L, 0.0).getClass)
    val sc = new SparkContext(new SparkConf().setAll(settings).registerKryoClasses(records))
    val work = prepare(sc, workload, data)
    val inputs = sc.getPersistentRDDs.keySet

    val (seconds, outcomes) = Seq.fill(1 + runs.toInt) {
      sc.getPersistentRDDs.filterNot(rdd => inputs(rdd._1)).values.foreach(_.unpersist(blocking = true))
      System.gc()
      val start = System.nanoTime()
      val outcome = work()
      ((System.nanoTime() - start) / 1e9, outcome)
    }.unzip
    val reply = Map("seconds" -> seconds.tail, "checksum" -> outcomes.last())
    println(new ObjectMapper().registerModule(DefaultScalaModule).writeValueAsString(reply))
    sc.stop()
  }
}
