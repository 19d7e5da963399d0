fn main() {
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm") {
        // `kernbox_compiler::STACK_BYTES`, and room for the engine's own frames.
        println!("cargo::rustc-link-arg=-zstack-size={}", 9 << 20);
    }
}
