//! A plan as text, Mermaid and DOT. Source code in a label is escaped, so it stays text.

use std::fmt::{self, Display, Write};

use crate::exec::plan::{Handoff, Link, Plan, StagePlan, Step};

impl Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(code, line, forks) = self;
        write!(f, "line {line}: {}{code}", "| ".repeat(*forks))
    }
}

impl Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.2 {
            Handoff::Shuffle => write!(f, "shuffle: {}", self.1),
            Handoff::InPlace => write!(f, "no shuffle: {}", self.1),
        }
    }
}

impl Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counted = |count, what| format!("{count} {what}{}", if count == 1 { "" } else { "s" });
        let (stages, shuffles) =
            (counted(self.stages(), "stage"), counted(self.shuffles, "shuffle"));
        writeln!(f, "pipeline at {}:{}: {stages}, {shuffles}", self.file, self.line)?;
        for (number, StagePlan(steps, links)) in self.numbered() {
            writeln!(f, "stage {number}")?;
            links.iter().try_for_each(|link| writeln!(f, "  from stage {} ({link})", link.0))?;
            steps.iter().try_for_each(|step| writeln!(f, "  {step}"))?;
        }
        self.rewrites.iter().try_for_each(|rewrite| writeln!(f, "rewrite: {rewrite}"))
    }
}

/// What differs between graph languages.
struct Syntax {
    open: &'static str,
    close: &'static str,
    line_break: &'static str,
    escape: fn(char, &mut String),
    node: fn(&str, &str) -> String,
    edge: fn(usize, usize, &str) -> String,
}

const MERMAID: Syntax = Syntax {
    open: "flowchart TD\n",
    close: "",
    line_break: "<br/>",
    escape: |c, out| match c {
        c if c.is_alphanumeric() || " _.,:".contains(c) => out.push(c),
        c => _ = write!(out, "#{};", u32::from(c)),
    },
    node: |name, label| format!("  {name}[\"{label}\"]\n"),
    edge: |from, to, label| format!("  stage{from} -->|\"{label}\"| stage{to}\n"),
};

const DOT: Syntax = Syntax {
    open: "digraph plan {\n  node [shape=box, fontname=monospace];\n",
    close: "}\n",
    line_break: "\\l",
    escape: |c, out| match c {
        '"' | '\\' => out.extend(['\\', c]),
        '&' => out.push_str("&amp;"),
        c => out.push(c),
    },
    node: |name, label| format!("  {name} [label=\"{label}\\l\"];\n"),
    edge: |from, to, label| format!("  stage{from} -> stage{to} [label=\"{label}\"];\n"),
};

impl Syntax {
    fn label(&self, lines: impl IntoIterator<Item = String>) -> String {
        let escaped = lines.into_iter().map(|line| {
            let mut out = String::new();
            line.chars().for_each(|c| (self.escape)(c, &mut out));
            out
        });
        escaped.collect::<Vec<_>>().join(self.line_break)
    }
}

impl Plan {
    /// The stages as a Mermaid flowchart.
    pub fn to_mermaid(&self) -> String {
        self.to_graph(&MERMAID)
    }

    /// The stages as a Graphviz graph.
    pub fn to_dot(&self) -> String {
        self.to_graph(&DOT)
    }

    fn numbered(&self) -> impl Iterator<Item = (usize, &StagePlan)> {
        (1..).zip(self.stages)
    }

    fn to_graph(self, syntax: &Syntax) -> String {
        let mut graph = syntax.open.to_owned();
        for (number, StagePlan(steps, links)) in self.numbered() {
            let lines =
                [format!("stage {number}")].into_iter().chain(steps.iter().map(Step::to_string));
            graph += &(syntax.node)(&format!("stage{number}"), &syntax.label(lines));
            graph.extend(
                links
                    .iter()
                    .map(|link| (syntax.edge)(link.0, number, &syntax.label([link.to_string()]))),
            );
        }
        if !self.rewrites.is_empty() {
            let lines = self.rewrites.iter().map(|rewrite| format!("rewrite: {rewrite}"));
            graph += &(syntax.node)("rewrites", &syntax.label(lines));
        }
        graph + syntax.close
    }
}
