//! Writes each target's first inputs to `corpus/<target>`.

use std::fs;
use std::path::Path;

fn main() -> std::io::Result<()> {
    for target in glrmask_fuzz::TARGETS {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target.name);
        fs::create_dir_all(&folder)?;
        for (index, seed) in (target.seeds)().iter().enumerate() {
            fs::write(folder.join(format!("seed-{index}")), seed)?;
        }
    }
    Ok(())
}
