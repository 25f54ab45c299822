//! The HTML report: a head that holds the style and the script, then a JSON record for each event.
//!
//! HTML needs no closing tags, so the file is only ever appended to. It is a whole page after each
//! write, however the program ends, and a job costs the same however many came before.

mod records;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::Setup;
use crate::error::{Error, Result};
use crate::exec::meter::Meter;
use crate::exec::metrics::JobMetrics;
use crate::exec::observer::{Observer, Trace};

/// How a report starts, which tells it from a file that must not be replaced.
const MARK: &str = "<!doctype html>\n<meta name=\"generator\" content=\"rdd report\">\n";
const HEAD: &str = concat!(
    include_str!("head.html"),
    "<style>\n",
    include_str!("style.css"),
    "</style>\n<script>\n",
    include_str!("parts.js"),
    include_str!("charts.js"),
    include_str!("main.js"),
    "</script>\n<body>\n<noscript>This report needs JavaScript.</noscript>\n",
);

/// Past this size only slow and failed jobs are added, and past twice it none.
const FULL: usize = 16 << 20;
const SLOW: Duration = Duration::from_secs(1);

/// The pages that this process has begun. Contexts that name the same file share it.
static PAGES: Mutex<BTreeMap<PathBuf, Arc<Mutex<Page>>>> = Mutex::new(BTreeMap::new());

pub(super) struct Report {
    page: Arc<Mutex<Page>>,
    setup: Setup,
}

struct Page {
    path: PathBuf,
    begun: Instant,
    len: usize,
    /// The running jobs whose start is on the page, and so must end on it.
    running: Vec<u64>,
    has_failed: bool,
}

impl Report {
    pub(super) fn open(path: &Path, setup: Setup) -> Result<Self> {
        let path = for_host(path, setup.rank);
        let page =
            Page::shared(&path).map_err(|cause| Error::io("write a report to", &path, cause))?;
        Ok(Self { page, setup })
    }
}

/// Hosts may share a folder, so each but the first has its rank in the name.
fn for_host(path: &Path, rank: usize) -> PathBuf {
    if rank == 0 {
        return path.to_owned();
    }
    let mut extension = std::ffi::OsString::from(format!("host-{rank}."));
    extension.push(path.extension().unwrap_or("html".as_ref()));
    path.with_extension(extension)
}

impl Observer for Report {
    fn wants_trace(&self) -> bool {
        true
    }

    fn started(&self, meter: &Arc<Meter>) {
        let mut page = self.page.lock();
        if page.len < FULL {
            let at = meter.started.saturating_duration_since(page.begun);
            page.append(&records::start(meter.number, meter.plan, at, self.setup));
            page.running.push(meter.number);
        }
    }

    fn finished(&self, job: &JobMetrics, trace: &Trace) {
        let mut page = self.page.lock();
        if page.running.extract_if(.., |number| *number == job.number).count() == 0 {
            if page.len >= 2 * FULL || (job.time < SLOW && job.error.is_none()) {
                return;
            }
            let at = page.begun.elapsed().saturating_sub(job.time);
            page.append(&records::start(job.number, job.plan, at, self.setup));
        }
        page.append(&records::end(job, trace));
    }
}

impl Page {
    fn shared(path: &Path) -> io::Result<Arc<Mutex<Self>>> {
        let mut pages = PAGES.lock();
        if let Some(page) = path.canonicalize().ok().and_then(|path| pages.get(&path)) {
            return Ok(Arc::clone(page));
        }
        if !may_replace(path)? {
            return Err(io::Error::other("it exists, and is not an earlier report"));
        }
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(path, [MARK, HEAD].concat())?;
        // The program may change its folder later.
        let (path, begun) = (path.canonicalize()?, Instant::now());
        let page =
            Self { path: path.clone(), begun, len: 0, running: Vec::new(), has_failed: false };
        let page = Arc::new(Mutex::new(page));
        pages.insert(path, Arc::clone(&page));
        Ok(page)
    }

    /// A report that cannot be written does not fail the job.
    fn append(&mut self, record: &Value) {
        if self.has_failed {
            return;
        }
        let mut text = element(record);
        if self.len < FULL && self.len + text.len() >= FULL {
            text += &element(&json!({ "event": "full" }));
        }
        self.len += text.len();
        let file = File::options().append(true).open(&self.path);
        if let Err(cause) = file.and_then(|mut file| file.write_all(text.as_bytes())) {
            self.has_failed = true;
            let error = Error::io("add to the report", &self.path, cause);
            _ = writeln!(io::stderr(), "rdd: {error}");
        }
    }
}

fn may_replace(path: &Path) -> io::Result<bool> {
    if !path.is_file() {
        return Ok(!path.exists());
    }
    let mut start = Vec::new();
    File::open(path)?.take(MARK.len() as u64).read_to_end(&mut start)?;
    Ok(MARK.as_bytes().starts_with(&start))
}

/// JSON has `<` only in strings, where it can be escaped, so no text can end the element.
fn element(record: &Value) -> String {
    let json = record.to_string().replace('<', "\\u003c");
    format!("<script type=\"application/json\">{json}</script>\n")
}
