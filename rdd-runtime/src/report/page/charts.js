// The stage graph, the timeline and the bar charts.

// Each item has a `value` and a `title`, and may have a `style` and a link.
function bars(items, style) {
  const top = items.length && greatest(items, (item) => item.value).value;
  const bar = ({ value, title, style = "", href = false }) =>
    el("a", { title, href, style: `--share: ${(100 * value) / (top || 1)}%; ${style}` });
  return el("div", { class: "bars", style }, items.map(bar));
}

function partitionBars(stage) {
  const items = stage.bars.map(([index, size]) => ({
    value: size,
    title: `partition ${index}: ${counted(size, "record")}`,
    style: isSkewed(stage) && index === stage.largestIndex ? "--colour: var(--warn)" : "",
  }));
  return bars(items, colour(stage.number));
}

function stageNode(job, { steps, links }, number) {
  const stage = job.stages.find((stage) => stage.number === number);
  const absence = job.error === null ? "fused into a later stage" : "no figures";
  const head = el("header", {}, chip(number),
    span("faint", stage ? duration(stage.time) : absence),
    stage && isSkewed(stage) && span("warn", "skew"),
    stage?.spilled > 0 && span("warn", "spill"));
  const link = ({ from, name, shuffles }) =>
    el("div", { class: "faint" }, `from stage ${from}: ${name}${shuffles ? "" : ", no shuffle"}`);
  const step = ({ code, line, forks }) =>
    el("div", { class: "step" },
      el("code", { class: "faint", title: `line ${line}` }, String(line)),
      el("code", { style: `padding-left: ${2 * forks}ch` }, code));
  return el("div", { class: "node", style: colour(number) }, head, links.map(link), steps.map(step));
}

// A stage stands one column before the first stage that reads it, which keeps the edges short.
function columnsOf(stages) {
  const distances = stages.map(() => 0);
  for (let at = stages.length - 1; at >= 0; at--) {
    for (const { from } of stages[at].links) {
      distances[from - 1] = Math.max(distances[from - 1], distances[at] + 1);
    }
  }
  const furthest = Math.max(...distances);
  return distances.map((distance) => furthest - distance);
}

// An edge that skips a column passes above it.
function route(from, to, isLong) {
  const middle = (node) => node.offsetTop + node.offsetHeight / 2;
  const [x1, y1, x2, y2] = [from.offsetLeft + from.offsetWidth, middle(from), to.offsetLeft, middle(to)];
  const bend = (y, nextY) => `c24 0 12 ${nextY - y} 36 ${nextY - y}`;
  const way = isLong ? `${bend(y1, 4)} H${x2 - 44} ${bend(4, y2)}` : bend(y1, y2);
  return `M${x1} ${y1} ${way} H${x2} m-7 -5 l7 5 l-7 5`;
}

// Gives the element, and a function that draws its edges once it is on the page.
function stageGraph(job) {
  const { stages } = job.plan;
  const nodes = stages.map((stage, at) => stageNode(job, stage, at + 1));
  const [places, columns] = [columnsOf(stages), []];
  places.forEach((column, at) => (columns[column] ??= []).push(nodes[at]));
  const svg = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const edges = svg("svg");
  const graph = el("div", { class: "graph" }, edges,
    columns.map((column) => el("div", { class: "column" }, column)));

  const connect = () => {
    const paths = stages.flatMap(({ links }, at) => links.map(({ from, shuffles }) => {
      const path = edges.appendChild(svg("path"));
      path.classList.toggle("in-place", !shuffles);
      path.classList.toggle("long", places[at] - places[from - 1] > 1);
      return [path, nodes[from - 1], nodes[at]];
    }));
    for (const [path, from, to] of paths) path.setAttribute("d", route(from, to, path.matches(".long")));
  };
  return [el("div", { class: "scroll" }, graph), connect];
}

function blockTitle({ stage, step, partition, tasks, start, end, records, spilled }) {
  const what = step ?? (tasks > 1 ? counted(tasks, "task") : `partition ${partition}`);
  return [
    stage ? `stage ${stage}, ${what}` : what,
    duration(end - start),
    !step && counted(records, "record"),
    spilled && `${bytes(spilled)} spilled`,
  ].filter(Boolean).join("\n");
}

function axis(time) {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(time, 1) / 8));
  const step = [1, 2, 5, 10].map((factor) => factor * magnitude).find((step) => time / step <= 8);
  const ticks = Array.from({ length: Math.ceil((0.94 * time) / step) }, (_, at) => at * step);
  const tick = (at) => el("span", { style: `left: ${(100 * at) / time}%` }, at ? duration(at) : "0");
  return el("div", { class: "axis faint" }, ticks.map(tick));
}

function timeline({ time, lanes }) {
  const percent = (micros) => `${(100 * micros) / time}%`;
  const block = (block) => el("div", {
    class: `block${block.step ? " between" : ""}${block.spilled ? " spilled" : ""}`,
    style: `left: ${percent(block.start)}; width: ${percent(block.end - block.start)}; ${colour(block.stage)}`,
    title: blockTitle(block),
  });
  const lane = (blocks, thread) => [
    span("faint", thread ? `thread ${thread}` : "calling thread"),
    // A block that encloses others is drawn under them.
    el("div", { class: "lane" }, blocks.toSorted((a, b) => a.start - b.start).map(block)),
  ];
  const blocks = lanes.flat();
  const steps = [...new Set(blocks.map((block) => block.step).filter(Boolean))];
  const key = (kind, text) => el("span", {}, el("i", { class: `block ${kind}`, style: colour(0) }), text);
  return [
    el("div", { class: "timeline" }, lanes.map(lane), el("span", {}), axis(time)),
    el("div", { class: "legend faint" }, key("", "task"),
      blocks.some((block) => block.spilled) && key("spilled", "spilled"),
      steps.length > 0 && key("between", steps.join(", "))),
  ];
}
