//! Embeds every file of the kernel library, so that adding one needs no list to be kept.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn collect(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            collect(&path, files)?;
        } else if path.extension().is_some_and(|extension| extension == "py") {
            files.push(path);
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=library");
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("library");
    let mut files = Vec::new();
    collect(&root, &mut files)?;
    files.sort();
    let mut list = String::new();
    for file in files {
        let name = file.strip_prefix(&root)?.to_string_lossy().replace('\\', "/");
        list += &format!("({name:?}, include_str!({file:?})),\n");
    }
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("library_files.rs"), format!("&[{list}]"))?;
    Ok(())
}
