//! The passes over the IR, in order. Each leaves the IR valid and the kernel's behaviour unchanged.

mod branch_on_overflow;
mod carry_stores;
mod carry_sums;
mod collapse;
mod count_references;
mod cut_edges;
mod dead_code;
mod differentiate;
mod expand_maps;
mod expand_overflow;
mod fuse;
mod hoist_allocations;
mod hoist_checks;
mod hoist_loads;
mod parallelise;
mod propagate_constants;
mod remarks;
mod reuse_loads;
mod share_checks;
mod short_lengths;
mod simplify;
mod small_arrays;
mod strips;
mod unroll;
mod untie_flags;
mod vectorise;
mod writer;

use self::remarks::Remarks;
use self::writer::Writer;
use crate::ir::Module;
use crate::{Compiled, Diagnostic, MemoryModel, Settings, Stage};

struct Pass {
    name: &'static str,
    is_optional: bool,
    run: Run,
}

enum Run {
    Surely(fn(&mut Module, &mut Remarks)),
    OrRefuse(fn(&mut Module, &mut Remarks) -> Result<(), Diagnostic>),
}

const fn optional(name: &'static str, run: fn(&mut Module, &mut Remarks)) -> Pass {
    Pass { name, is_optional: true, run: Run::Surely(run) }
}

const fn required(name: &'static str, run: fn(&mut Module, &mut Remarks)) -> Pass {
    Pass { name, is_optional: false, run: Run::Surely(run) }
}

/// A resident module has no threads.
const PARALLELISE: &str = "parallelise";

/// Without it no length is worth knowing.
const SMALL_ARRAYS: &str = "small-arrays";

/// Only a module with derivatives has these.
const DIFFERENTIATE: &str = "differentiate";
const CARRY_SUMS: &str = "carry-sums";

const PASSES: &[Pass] = &[
    required("lower", |_, _| {}),
    optional("simplify", |module, _| simplify::run(module)),
    optional("propagate-constants", |module, _| propagate_constants::run(module)),
    optional("fuse", fuse::run),
    required("expand-maps", |module, _| expand_maps::run(module)),
    optional(SMALL_ARRAYS, small_arrays::run),
    optional("unroll", unroll::run),
    Pass { name: DIFFERENTIATE, is_optional: false, run: Run::OrRefuse(differentiate_and_tidy) },
    optional("reuse-loads", |module, _| reuse_loads::run(module)),
    optional("simplify", |module, _| simplify::run(module)),
    optional("untie-flags", |module, _| untie_flags::run(module)),
    optional(PARALLELISE, parallelise::run),
    optional("cut-edges", cut_edges::run),
    optional("hoist-checks", hoist_checks::run),
    optional(CARRY_SUMS, |module, _| carry_sums::run(module)),
    required("expand-overflow", |module, _| expand_overflow::run(module)),
    optional("reuse-loads", |module, _| reuse_loads::run(module)),
    optional("hoist-loads", |module, _| hoist_loads::run(module)),
    optional("collapse", |module, _| collapse::run(module)),
    optional("simplify", |module, _| simplify::run(module)),
    optional("hoist-allocations", |module, _| hoist_allocations::run(module)),
    optional("strips", strips::run),
    optional("vectorise", vectorise::run),
    optional("carry-stores", |module, _| carry_stores::run(module)),
    optional("simplify", |module, _| simplify::run(module)),
    optional("branch-on-overflow", |module, _| branch_on_overflow::run(module)),
    required("count-references", |module, _| count_references::run(module)),
    optional("share-checks", |module, _| share_checks::run(module)),
];

fn differentiate_and_tidy(module: &mut Module, remarks: &mut Remarks) -> Result<(), Diagnostic> {
    // Each load that remains adds to a derivative in memory.
    reuse_loads::run(module);
    differentiate::run(module)?;
    simplify::run(module);
    propagate_constants::run(module);
    small_arrays::run(module, remarks);
    Ok(())
}

/// The names of the passes that [`Settings::disabled_passes`] accepts.
pub fn optional_passes() -> Vec<&'static str> {
    let mut names: Vec<_> = PASSES.iter().filter(|pass| pass.is_optional).map(|pass| pass.name).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Runs the passes. It fails if a derivative is refused, or if the verifier finds that a pass is wrong.
pub fn run(module: &mut Module, settings: &Settings, compiled: &mut Compiled) -> Result<(), Diagnostic> {
    let mut remarks = Remarks::default();
    let has_derivatives = differentiate::highest_level(module) > 0;
    let is_needless = |pass: &Pass| !has_derivatives && [DIFFERENTIATE, CARRY_SUMS].contains(&pass.name);
    let is_disabled = |pass: &Pass| {
        settings.disabled_passes.iter().any(|name| name == pass.name)
            || (pass.name == PARALLELISE && settings.memory_model == MemoryModel::Resident)
    };
    module.is_portable = settings.portable;
    if !settings.known_lengths.is_empty() {
        short_lengths::assume(module, &settings.known_lengths);
    } else if !settings.portable && !settings.disabled_passes.iter().any(|name| name == SMALL_ARRAYS) {
        compiled.short_lengths = short_lengths::find(module);
    }
    for pass in PASSES.iter().filter(|pass| !(is_needless(pass) || (pass.is_optional && is_disabled(pass)))) {
        match pass.run {
            Run::Surely(run) => run(module, &mut remarks),
            Run::OrRefuse(run) => run(module, &mut remarks)?,
        }
        if settings.verify {
            module.verify().map_err(|complaint| Diagnostic {
                code: "internal",
                message: format!("internal error: the pass `{}` left invalid IR {complaint}", pass.name),
                hint: "this is a fault in kernbox; please report it with the kernel's source".into(),
                trace: Vec::new(),
            })?;
        }
        if settings.keep_stages {
            let listing = module.listing();
            compiled.graph = module.graph(&listing);
            compiled.stages.push(Stage { pass: pass.name, text: listing.text, source_lines: listing.source_lines });
        }
    }
    compiled.warnings.append(&mut remarks.warnings);
    compiled.remarks = remarks.finish(&module.sites);
    Ok(())
}
