// Reads the records, lists the pipelines, and shows the job that the address names.

const MOST_RUN_BARS = 128;

function readRecords() {
  const [jobs, pipelines] = [new Map(), new Map()];
  let isFull = false;
  for (const script of document.querySelectorAll('script[type="application/json"]')) {
    // A program that was killed may have left half a record at the end.
    let record;
    try { record = JSON.parse(script.textContent); } catch { continue; }
    if (record.event === "full") isFull = true;
    if (record.event === "end") Object.assign(jobs.get(record.number), record, { hasEnded: true });
    if (record.event === "start") {
      const key = JSON.stringify(record.plan);
      if (!pipelines.has(key)) pipelines.set(key, []);
      const job = { ...record, time: 0, stages: [], runs: pipelines.get(key) };
      job.runs.push(job);
      jobs.set(job.number, job);
    }
  }
  return { jobs: [...jobs.values()], pipelines: [...pipelines.values()], isFull };
}

const place = ({ plan }) => `${plan.file}:${plan.line}`;
const linkTo = (job) => `#job-${job.number}`;
const hasFailed = (job) => !job.hasEnded || job.error !== null;
const hasSpilled = (job) => job.stages.some((stage) => stage.spilled);
const hasSkew = (job) => !hasFailed(job) && job.stages.some(isSkewed);

// The job that most needs a look: the last that failed, or else the slowest.
const notable = (jobs) => jobs.findLast(hasFailed) ?? greatest(jobs, (job) => job.time);

function runBars(runs, shown) {
  const size = Math.ceil(runs.length / MOST_RUN_BARS);
  const bar = (_, at) => {
    const group = runs.slice(at * size, (at + 1) * size);
    const job = notable(group);
    const tint = group.includes(shown) ? "ink" : hasFailed(job) ? "bad"
      : hasSpilled(job) || hasSkew(job) ? "warn" : "stage-0";
    const title = `job ${job.number}: ${job.hasEnded ? duration(job.time) : "did not end"}`;
    return { value: job.time, title, href: linkTo(job), style: `--colour: var(--${tint})` };
  };
  return bars(Array.from({ length: Math.ceil(runs.length / size) }, bar), "");
}

function overview(pipelines, shown) {
  const line = (runs) => {
    const times = runs.filter((job) => job.hasEnded).map((job) => job.time).sort((a, b) => a - b);
    const note = (kind, word, test) => {
      const found = runs.filter(test);
      const text = runs.length > 1 ? `${count(found.length)} ${word}` : word;
      return found.length > 0 && [" ", el("a", { href: linkTo(notable(found)) }, span(kind, text))];
    };
    return row({ "aria-current": runs === shown.runs },
      el("a", { href: linkTo(notable(runs)) }, el("code", {}, place(runs[0]))),
      count(runs.length),
      ...[sum(times, (time) => time), times[(times.length - 1) >> 1], times.at(-1)]
        .map((time) => (times.length ? duration(time) : "–")),
      [note("bad", "failed", hasFailed), note("warn", "spilled", hasSpilled), note("warn", "skewed", hasSkew)],
      runs.length > 1 && runBars(runs, shown));
  };
  const headings = ["pipeline", "runs", "total", "median", "slowest", "", "time of each run"];
  return el("section", { id: "pipelines" }, table(headings, pipelines.map(line)));
}

function findings(job) {
  const finding = (kind, title, text) => el("p", { class: "finding" }, span(kind, title), " ", text);
  const skew = (stage) => finding("warn", `Skew in stage ${stage.number}.`,
    `Partition ${stage.largestIndex} has ${counted(stage.largest, "record")}, and the median has ` +
    `${count(stage.median)}. ` + (job.plan.stages[stage.number - 1].links.some((link) => link.shuffles)
      ? "A few keys may hold most of the records." : "Its input is unevenly split."));
  const spills = job.stages.filter((stage) => stage.spilled);
  const spill = () => finding("warn", `Spill in stage${spills.length > 1 ? "s" : ""} ${spills.map((stage) => stage.number).join(", ")}.`,
    `${bytes(sum(spills, (stage) => stage.spilled))} went to disk, under a memory limit of ` +
    `${bytes(job.setup.memory_limit)}. Raise RDD_MEMORY to spill less.`);
  return [
    !job.hasEnded && finding("bad", "Did not end.", "It is still running, or the program stopped during it."),
    job.hasEnded && job.error !== null && finding("bad", "Failed.", job.error),
    hasSkew(job) && job.stages.filter(isSkewed).map(skew),
    spills.length > 0 && spill(),
  ];
}

function stageTable(job) {
  const line = (stage) => row({}, chip(stage.number), duration(stage.time), count(stage.tasks),
    count(stage.in), count(stage.out), bytes(stage.shuffled),
    span(stage.spilled ? "warn" : "", bytes(stage.spilled)), bytes(stage.peak), count(stage.partitions),
    span(isSkewed(stage) ? "warn" : "", `${rounded(stage.skew)}×`), partitionBars(stage));
  const headings = ["", "time", "tasks", "records in", "records out", "shuffled", "spilled",
    "peak memory", "partitions", "largest ÷ median", "partition sizes"];
  return table(headings, job.stages.map(line));
}

function runPicker(job) {
  const at = job.runs.indexOf(job);
  const button = (label, other) =>
    el("button", { disabled: !other, onclick: () => (location.hash = linkTo(other)) }, label);
  return el("nav", {}, span("faint", `run ${count(at + 1)} of ${count(job.runs.length)}`),
    button("previous", job.runs[at - 1]), button("next", job.runs[at + 1]));
}

function details(job, graph) {
  const facts = [
    job.hasEnded && duration(job.time),
    `started ${duration(job.at)} into the run`,
    job.sent > 0 && `${bytes(job.sent)} sent to other hosts`,
  ];
  return el("section", { id: "job" },
    el("header", {}, el("h2", {}, `Job ${job.number} at ${place(job)}`),
      span("faint", facts.filter(Boolean).join(" · ")), job.runs.length > 1 && runPicker(job)),
    findings(job),
    el("h3", {}, "Stages"), graph,
    job.plan.rewrites.map((rewrite) => el("div", { class: "legend faint" }, `Planner: ${rewrite}`)),
    job.hasEnded && [el("h3", {}, "Tasks by thread"), ...timeline(job)],
    job.stages.length > 0 && [el("h3", {}, "Metrics"), stageTable(job)]);
}

function show({ jobs, pipelines, isFull }, main) {
  const title = el("h1", {}, "rdd report");
  if (jobs.length === 0) return main.replaceChildren(title, el("p", {}, "No job has run."));
  const job = jobs.find((job) => linkTo(job) === location.hash) ?? notable(jobs);
  const { threads, memory_limit, rank, hosts } = job.setup;
  const facts = [
    `${counted(jobs.length, "job")} in ${duration(sum(jobs, (job) => job.time))}`,
    counted(threads, "thread"),
    `memory limit ${bytes(memory_limit)}`,
    hosts > 1 && `host ${rank} of ${hosts}`,
  ];
  const [graph, connect] = stageGraph(job);
  main.replaceChildren(el("div", {},
    el("header", {}, title, span("faint", facts.filter(Boolean).join(" · ")),
      isFull && span("warn", "The report is full: later jobs may be missing.")),
    jobs.length > 1 && overview(pipelines, job),
    details(job, graph)));
  connect();
}

addEventListener("DOMContentLoaded", () => {
  const [records, main] = [readRecords(), el("main", {})];
  document.body.prepend(main);
  for (const event of ["hashchange", "resize"]) addEventListener(event, () => show(records, main));
  show(records, main);
});
