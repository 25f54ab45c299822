//! `save_as_parquet`. The records of a part's first row group give its schema, and where they
//! hold only `None` or empty lists, the record type fills it in.

mod leaf;
mod probe;
mod shred;
mod tree;

use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::{WriterProperties, WriterPropertiesPtr};
use parquet::file::writer::SerializedFileWriter;

use super::destination::{Destination, SaveOptions, Written};
use super::events::{Savable, tell, unfit};
use super::part::Part;
use crate::error::{Error, Result};
use crate::exec::job::Job;
use crate::exec::layout::Layout;
use crate::exec::sink::{Sink, Slot};
use crate::record::bounds::Record;
use crate::record::shape::{Shape, Shaped};
use probe::Probe;
use shred::Shredder;

/// How much a task gathers before it writes a row group.
const ROW_GROUP_BYTES: usize = 16 << 20;

impl SaveOptions {
    /// Claims the folder for Parquet parts, before any work is done.
    pub fn for_parquet(
        self,
        job: &Job,
        path: impl AsRef<Path>,
    ) -> Result<(Destination, WriterPropertiesPtr)> {
        let compression = match self.compression.as_deref().unwrap_or("snappy") {
            "snappy" => Compression::SNAPPY,
            "gzip" => Compression::GZIP(Default::default()),
            "zstd" => Compression::ZSTD(Default::default()),
            "none" => Compression::UNCOMPRESSED,
            other => {
                let known = "\"snappy\", \"gzip\", \"zstd\" or \"none\"";
                return Err(Error::argument(format_args!(
                    "`compression` is {known}, not {other:?}"
                )));
            }
        };
        let properties = WriterProperties::builder().set_compression(compression).build();
        Ok((self.claim(job, path.as_ref(), None)?, Arc::new(properties)))
    }
}

pub struct ParquetPart<T>(Groups, PhantomData<fn() -> T>);

impl<T> ParquetPart<T> {
    #[inline]
    pub fn push<Item: Savable, S: Shape<Owned = T>>(
        &mut self,
        item: Shaped<Item, S>,
    ) -> Result<()> {
        tell(&item.0, &mut self.0.shredder, "Parquet")?;
        self.0.part.records += 1;
        if self.0.shredder.bytes >= ROW_GROUP_BYTES { self.0.write_group() } else { Ok(()) }
    }
}

impl<T> Slot<ParquetPart<T>> {
    pub fn save<'a>(
        self,
        job: &'a Job,
        input: &Layout,
        (to, properties): &(Destination, WriterPropertiesPtr),
    ) -> Result<Sink<'a, ParquetPart<T>, ()>>
    where
        T: Record,
    {
        let (properties, probe) = (Arc::clone(properties), probe::probe::<T> as Probe);
        let unfit: fn(ParquetError) -> Error = |why| unfit::<T>("Parquet", why);
        let open = move |part| {
            let (properties, shredder) = (Arc::clone(&properties), Shredder::default());
            ParquetPart(
                Groups { part, properties, probe, unfit, shredder, writer: None },
                PhantomData,
            )
        };
        Ok(to.sink(job, input, open, |parquet| parquet.0.finish()))
    }
}

struct Groups {
    part: Part,
    properties: WriterPropertiesPtr,
    probe: Probe,
    unfit: fn(ParquetError) -> Error,
    shredder: Shredder,
    /// Writes to memory, so that a full disk is reported as it is for any other part.
    writer: Option<SerializedFileWriter<Vec<u8>>>,
}

impl Groups {
    fn new_writer(&mut self) -> parquet::errors::Result<SerializedFileWriter<Vec<u8>>> {
        let schema = self.shredder.tree.schema(self.probe)?;
        SerializedFileWriter::new(Vec::new(), schema, Arc::clone(&self.properties))
    }

    fn encode_group(&mut self) -> parquet::errors::Result<Vec<u8>> {
        let writer = self.writer.take().map_or_else(|| self.new_writer(), Ok)?;
        let writer = self.writer.insert(writer);
        let mut group = writer.next_row_group()?;
        self.shredder.tree.write(&mut group)?;
        self.shredder.bytes = 0;
        group.close()?;
        writer.flush()?;
        Ok(std::mem::take(writer.inner_mut()))
    }

    fn write_group(&mut self) -> Result<()> {
        let bytes = self.encode_group().map_err(self.unfit)?;
        self.part.write(&bytes)
    }

    fn finish(mut self) -> Result<Written> {
        if self.shredder.bytes > 0 {
            self.write_group()?;
        }
        let blank =
            self.new_writer().and_then(SerializedFileWriter::into_inner).map_err(self.unfit)?;
        let footer =
            self.writer.map(SerializedFileWriter::into_inner).transpose().map_err(self.unfit)?;
        let records = self.part.records;
        self.part.finish(footer.as_ref().unwrap_or(&blank))?;
        Ok(Written { records, is_empty: footer.is_none(), blank, receipt: Vec::new() })
    }
}
