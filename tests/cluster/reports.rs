//! Each host measures its own share, and writes its own report.

use rdd_runtime::{RddContext, pipeline};

use crate::launch::{Launch, assert_contains};

#[test]
fn hosts_that_share_a_folder_keep_their_own_reports() {
    let launch = Launch::new(|_, folder| {
        let sc = RddContext::builder().report(folder.join("run.html")).build()?;
        pipeline!(sc.range(0..9000u64, partitions = 3).repartition(3).count())?;
        let job = sc.last_job().expect("a job has run");
        // Two thirds of a host's 3,000 numbers go elsewhere, and each takes at least a byte.
        Ok((job.stages[0].records_in, job.stages[1].records_in, job.bytes_sent > 2000))
    });
    assert_contains(&launch.outcome(&[]), "(3000, 3000, true)");
    for (rank, name) in ["run.html", "run.host-1.html", "run.host-2.html"].iter().enumerate() {
        let page = std::fs::read_to_string(launch.folder().join(name)).unwrap();
        assert_contains(&page, &format!("\"rank\":{rank}"));
        assert_contains(&page, "exchanging with other hosts");
    }
}
