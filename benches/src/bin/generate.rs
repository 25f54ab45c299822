//! Writes the workloads' input files: `generate DATA_DIR SCALE`.

use rdd_benches::data::Data;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, scale] = &arguments[..] else {
        return Err("expected DATA_DIR SCALE".into());
    };
    Ok(Data(folder.into()).generate(scale.parse()?)?)
}
