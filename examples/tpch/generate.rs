//! Writes the three tables that the queries read.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use tpchgen::csv::{CustomerCsv, LineItemCsv, OrderCsv};
use tpchgen::distribution::Distributions;
use tpchgen::generators::{CustomerGenerator, LineItemGenerator, OrderGenerator};
use tpchgen::text::TextPool;

pub(crate) fn tables(scale: f64, folder: &Path) -> io::Result<()> {
    let words = Distributions::static_default();
    // Comments are cut from 300 MiB of text, which takes seconds to make. Small tables need less.
    let text = &TextPool::new((scale.min(1.0) * f64::from(300 << 20)) as i32, words);
    let customers =
        CustomerGenerator::new_with_distributions_and_text_pool(scale, 1, 1, words, text);
    let orders = OrderGenerator::new_with_distributions_and_text_pool(scale, 1, 1, words, text);
    let items = LineItemGenerator::new_with_distributions_and_text_pool(scale, 1, 1, words, text);
    write(
        &folder.join("customer.csv"),
        CustomerCsv::header(),
        customers.iter().map(CustomerCsv::new),
    )?;
    write(&folder.join("orders.csv"), OrderCsv::header(), orders.iter().map(OrderCsv::new))?;
    write(&folder.join("lineitem.csv"), LineItemCsv::header(), items.iter().map(LineItemCsv::new))
}

fn write(path: &Path, header: &str, mut rows: impl Iterator<Item: Display>) -> io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "{header}")?;
    rows.try_for_each(|row| writeln!(file, "{row}"))?;
    file.flush()
}
