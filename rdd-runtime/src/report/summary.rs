//! A job's metrics as a table of text.

use std::fmt::{self, Display};

use bytesize::ByteSize;

use crate::exec::metrics::{JobMetrics, StageMetrics};

const HEADINGS: [&str; 8] =
    ["stage", "time", "records in", "records out", "shuffled", "spilled", "peak memory", "skew"];

fn cells(stage: &StageMetrics) -> [String; 8] {
    [
        stage.number.to_string(),
        format!("{:.1?}", stage.time),
        stage.records_in.to_string(),
        stage.records_out.to_string(),
        ByteSize(stage.bytes_shuffled).to_string(),
        ByteSize(stage.bytes_spilled).to_string(),
        ByteSize(stage.peak_memory as u64).to_string(),
        format!("{:.1}x", stage.partitions.skew()),
    ]
}

impl Display for JobMetrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "job {} at {}:{}: {:.1?}",
            self.number, self.plan.file, self.plan.line, self.time
        )?;
        if self.bytes_sent > 0 {
            write!(f, ", {} sent to other hosts", ByteSize(self.bytes_sent))?;
        }
        let rows: Vec<_> =
            [HEADINGS.map(String::from)].into_iter().chain(self.stages.iter().map(cells)).collect();
        for row in &rows {
            writeln!(f)?;
            for (column, cell) in row.iter().enumerate() {
                let width = rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
                write!(f, "  {cell:>width$}")?;
            }
        }
        self.error.iter().try_for_each(|error| write!(f, "\n  failed: {error}"))
    }
}
