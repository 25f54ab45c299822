//! `whole_text_files`: each file as one item.

use std::io::Read;

use super::blocks::Stuck;
use super::files::Files;
use super::listing::Paths;
use super::options::ReadOptions;
use super::reading::Reading;
use crate::error::{Error, Result};
use crate::exec::job::Job;
use crate::exec::layout::Layout;
use crate::exec::source::{Batch, Each, Lend, Source, Split};
use crate::exec::task::Task;

pub struct WholeFiles(Files);

pub fn whole_text_files(
    job: &Job,
    paths: impl Paths,
    options: ReadOptions,
) -> Result<(Layout, WholeFiles)> {
    let files = Files::open(job, &paths, &options, false)?;
    Ok((files.pieces.layout(files.inputs.len() as u64), WholeFiles(files)))
}

pub struct WholeFile<'b> {
    item: Option<(String, String)>,
    reading: &'b Reading<'b>,
}

impl Iterator for WholeFile<'_> {
    type Item = (String, String);

    fn next(&mut self) -> Option<Self::Item> {
        self.item.take()
    }
}

impl Batch for WholeFile<'_> {
    fn reject(&mut self, error: Error) -> Result<()> {
        self.reading.reject_file(error)
    }
}

impl<'b> Lend<'b> for WholeFiles {
    type Batch = WholeFile<'b>;
}

impl Source for WholeFiles {
    fn splits(&self) -> &[Split] {
        &self.0.pieces.splits
    }

    fn scan(&self, split: usize, task: &Task<'_>, mut each: impl Each<Self>) -> Result<()> {
        self.0.pieces.of(split).try_for_each(|piece| {
            let reading = &Reading::new(&self.0, piece, 0);
            match String::from_utf8(content(reading)?) {
                Ok(text) => {
                    task.count_records(1);
                    each(WholeFile {
                        item: Some((reading.input.path.display().to_string(), text)),
                        reading,
                    })
                }
                Err(error) => reading.reject_undecodable(0, error.as_bytes()),
            }
        })
    }
}

fn content(reading: &Reading<'_>) -> Result<Vec<u8>> {
    let (input, limit) = (reading.input, reading.files.limit as u64);
    if input.start.is_some_and(|start| input.len - start > limit) {
        return Err(reading.stuck(0, Stuck::TooLong));
    }
    let mut bytes = Vec::with_capacity(input.len.min(limit) as usize);
    let read = input.text(0..input.len)?.take(limit + 1).read_to_end(&mut bytes);
    match read.map_err(|error| input.failed(error))? as u64 > limit {
        true => Err(reading.stuck(0, Stuck::TooLong)),
        false => Ok(bytes),
    }
}
