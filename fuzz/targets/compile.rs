//! The last function of any text is refused, or gives valid IR after every pass and a valid module.

#![no_main]

use std::time::Instant;

use kernbox_compiler::{FunctionSource, Watch};
use kernbox_fuzz::heading::Heading;
use kernbox_fuzz::{check_diagnostic, mutation, read, with_text};
use wasmparser::{Validator, WasmFeatures};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    with_text(data, |text, deadline| {
        let Some((mut outline, module)) = read(text, deadline) else { return };
        let Some(&(_, last)) = module.names.last() else { return };
        let (heading, kernel) = (Heading::of(text), &module.kernels[&last]);
        let options = kernel.source.options.clone().or(Some(heading.options()));
        outline.declare(last, FunctionSource { options, ..kernel.source.clone() });
        let request = heading.request(last, kernel);
        match kernbox_compiler::compile(&request, &mut &outline, Watch::new(move || Instant::now() > deadline)) {
            Ok(compiled) => {
                compiled.warnings.iter().for_each(check_diagnostic);
                let features = WasmFeatures::WASM3 | WasmFeatures::CUSTOM_PAGE_SIZES | WasmFeatures::WIDE_ARITHMETIC;
                Validator::new_with_features(features).validate_all(&compiled.wasm).expect("the module is valid");
            }
            Err(diagnostic) => check_diagnostic(&diagnostic),
        }
    });
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutation::mutate(data, size, most, seed)
});

libfuzzer_sys::fuzz_crossover!(|text: &[u8], donor: &[u8], out: &mut [u8], seed: u32| {
    mutation::cross(text, donor, out, seed)
});
