//! `parquet`: records from the columns that their type has. A row group is read by one task.

mod column;
mod pages;
mod record;
mod tree;
mod value;

use std::cell::Cell;
use std::fmt::Display;
use std::fs::File;
use std::marker::PhantomData;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use serde::de::DeserializeOwned;

use super::fault::Fault;
use super::listing::{Listed, Paths, list};
use super::names::check_folders;
use super::options::ReadOptions;
use super::pieces::{Extent, Pieces};
use super::rejects::{Place, Rejecting, Rejects};
use super::wanted::{Wanted, takes_order};
use crate::error::{Error, Result};
use crate::exec::job::Job;
use crate::exec::layout::Layout;
use crate::exec::source::{Batch, Each, Lend, Source, Split, batch_sizes};
use crate::exec::task::Task;
use crate::record::bounds::Record;
use column::Column;
use record::Row;
use tree::Tree;

struct Table {
    path: PathBuf,
    footer: ParquetMetaData,
    tree: Tree,
}

fn unreadable(path: &Path, cause: impl Display) -> Error {
    Error::data(format_args!("cannot read {} as Parquet: {cause}", path.display()))
}

fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|error| Error::io("read", path, error))
}

impl Table {
    fn new(Listed { path, .. }: Listed, wanted: Wanted) -> Result<Self> {
        let footer = ParquetMetaDataReader::new().parse_and_finish(&open(&path)?);
        let footer = footer.map_err(|error| unreadable(&path, error))?;
        let tree = Tree::new(footer.file_metadata().schema_descr(), wanted);
        let tree = tree.and_then(|tree| check_folders(&path, wanted, &tree.names).map(|()| tree));
        Ok(Self { tree: tree.map_err(|why| unreadable(&path, why))?, path, footer })
    }
}

struct RowGroup {
    table: usize,
    number: usize,
    /// Its rows' numbers in the file, from 0.
    rows: Range<u64>,
}

pub struct ParquetFiles<T> {
    tables: Vec<Table>,
    groups: Vec<RowGroup>,
    pieces: Pieces,
    rejects: Option<Rejects>,
    record: PhantomData<fn() -> T>,
}

pub fn parquet<T: Record>(
    job: &Job,
    paths: impl Paths,
    options: ReadOptions,
) -> Result<(Layout, ParquetFiles<T>)> {
    let (listed, wanted) = (list(job, &paths, &options)?, Wanted::by::<T>());
    let rejects = Rejects::begin(job, &options, &listed)?;
    let tables =
        job.step("opening files").map_in_parallel(listed, |file| Table::new(file, wanted))?;
    let (mut groups, mut extents) = (Vec::new(), Vec::new());
    for (table, Table { footer, tree, .. }) in tables.iter().enumerate() {
        let mut end = 0;
        for (number, group) in footer.row_groups().iter().enumerate() {
            let rows = group.num_rows().max(0) as u64;
            end += rows;
            groups.push(RowGroup { table, number, rows: end - rows..end });
            // Stored sizes say little of the work, since columns compress so differently.
            extents.push(Extent { len: rows * 8 * tree.leaves.len() as u64, is_splittable: false });
        }
    }
    let pieces = Pieces::new(job, &extents, options.partitions)?;
    let layout = pieces.layout(groups.iter().map(|group| group.rows.end - group.rows.start).sum());
    Ok((layout, ParquetFiles { tables, groups, pieces, rejects, record: PhantomData }))
}

/// Some rows whose columns have been decoded.
struct Decoded<'b> {
    table: &'b Table,
    columns: &'b [Column],
    first_row: u64,
    rejecting: &'b Rejecting<'b>,
    /// What ended the batch early.
    failure: Cell<Option<Error>>,
}

impl Decoded<'_> {
    #[cold]
    fn reject(&self, row: usize, cause: Error) -> Result<()> {
        let place = Place::Row { file: &self.table.path, row: self.first_row + row as u64 + 1 };
        self.rejecting.reject(place, None, cause)
    }

    #[cold]
    fn refuse(&self, row: usize, fault: Fault) -> Result<()> {
        let Table { path, tree, .. } = self.table;
        if fault.0.is_of_type {
            return Err(unreadable(
                path,
                format_args!("{fault}: the columns are {:?}", tree.names),
            ));
        }
        self.columns.iter().for_each(|column| column.go_to_row(row + 1));
        self.reject(
            row,
            Error::data(match fault.0.column {
                Some(leaf) => format!("column `{}`: {fault}", self.columns[leaf].name()),
                None => fault.to_string(),
            }),
        )
    }
}

pub struct ParquetRecords<'b, T> {
    decoded: &'b Decoded<'b>,
    takes_order: bool,
    rows: Range<usize>,
    record: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Iterator for ParquetRecords<'_, T> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        let Decoded { table, columns, .. } = self.decoded;
        loop {
            let row = self.rows.next()?;
            let fault = match T::deserialize(Row {
                tree: &table.tree,
                columns,
                takes_order: self.takes_order,
            }) {
                Ok(record) => return Some(record),
                Err(fault) => fault,
            };
            if let Err(error) = self.decoded.refuse(row, fault) {
                self.decoded.failure.set(Some(error));
                self.rows = 0..0;
            }
        }
    }
}

impl<T: DeserializeOwned> Batch for ParquetRecords<'_, T> {
    fn reject(&mut self, error: Error) -> Result<()> {
        self.decoded.reject(self.rows.start - 1, error)
    }
}

impl<'b, T: DeserializeOwned> Lend<'b> for ParquetFiles<T> {
    type Batch = ParquetRecords<'b, T>;
}

impl<T: DeserializeOwned> Source for ParquetFiles<T> {
    fn splits(&self) -> &[Split] {
        &self.pieces.splits
    }

    fn scan(&self, split: usize, task: &Task<'_>, mut each: impl Each<Self>) -> Result<()> {
        let takes_order = takes_order::<T>();
        self.pieces.of(split).try_for_each(|piece| {
            let group = &self.groups[self.pieces.all[piece].extent];
            let rejecting = Rejecting::new(self.rejects.as_ref(), piece);
            decode(&self.tables[group.table], group, &rejecting, &mut |decoded, rows| {
                task.count_records(rows);
                each(ParquetRecords { decoded, takes_order, rows: 0..rows, record: PhantomData })
            })
        })
    }
}

fn decode(
    table: &Table,
    group: &RowGroup,
    rejecting: &Rejecting<'_>,
    each: &mut dyn FnMut(&Decoded<'_>, usize) -> Result<()>,
) -> Result<()> {
    let (file, chunks) = (Arc::new(open(&table.path)?), table.footer.row_group(group.number));
    let failed = |error| unreadable(&table.path, error);
    let columns = table.tree.leaves.iter().map(|&leaf| Column::new(&file, chunks, leaf));
    let mut columns = columns.collect::<Result<Vec<_>, _>>().map_err(failed)?;
    let mut first_row = group.rows.start;
    for rows in batch_sizes((group.rows.end - first_row) as usize) {
        columns.iter_mut().try_for_each(|column| column.decode(rows)).map_err(failed)?;
        let decoded =
            Decoded { table, columns: &columns, first_row, rejecting, failure: Cell::new(None) };
        each(&decoded, rows)?;
        decoded.failure.into_inner().map_or(Ok(()), Err)?;
        first_row += rows as u64;
    }
    Ok(())
}
