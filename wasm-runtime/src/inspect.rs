//! What Cranelift made of a module, as text.

use std::fs;

use anyhow::{Result, bail};
use capstone::Capstone;
use capstone::arch::{self, BuildsCapstone};
use wasmtime::{Config, Module};

use crate::signals;

/// Wasmtime offers Cranelift's IR only as files written while compiling, so this compiles again.
pub fn clif(mut config: Config, wasm: &[u8]) -> Result<String> {
    let folder = tempfile::tempdir()?;
    signals::new_engine(config.emit_clif(folder.path()))?.precompile_module(wasm)?;
    let mut paths = fs::read_dir(&folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    // The other files are trampolines.
    paths.retain(|path| path.file_name().is_some_and(|name| name.to_string_lossy().contains("--function[")));
    paths.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
    Ok(paths.iter().map(fs::read_to_string).collect::<Result<Vec<_>, _>>()?.join("\n"))
}

/// Each line of the disassembly, with its offset in the Wasm module if the module has an address map.
pub fn assembly(module: &Module) -> Result<Vec<(String, Option<u32>)>> {
    let mut disassembler: Capstone = match std::env::consts::ARCH {
        #[cfg(target_arch = "x86_64")]
        "x86_64" => Capstone::new().x86().mode(arch::x86::ArchMode::Mode64).build()?,
        #[cfg(target_arch = "aarch64")]
        "aarch64" => Capstone::new().arm64().mode(arch::arm64::ArchMode::Arm).build()?,
        other => bail!("there is no disassembler for {other}"),
    };
    // A function's constants follow its instructions.
    disassembler.set_skipdata(true)?;
    let map: Vec<_> = module.address_map().into_iter().flatten().collect();
    let origin = |address: u64| map[..map.partition_point(|&(start, _)| start as u64 <= address)].last()?.1;
    let mut lines = Vec::new();
    for function in module.functions() {
        let name = function.name.unwrap_or_else(|| format!("function{}", function.index.as_u32()));
        lines.push((format!("{name}:"), None));
        let code = &module.text()[function.offset..][..function.len];
        for instruction in disassembler.disasm_all(code, function.offset as u64)?.iter() {
            let (mnemonic, operands) = (instruction.mnemonic().unwrap_or(""), instruction.op_str().unwrap_or(""));
            let text = format!("{:>8x}  {mnemonic:<10} {operands}", instruction.address());
            lines.push((text.trim_end().to_owned(), origin(instruction.address())));
        }
    }
    Ok(lines)
}
