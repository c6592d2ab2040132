fn main() {
    println!("cargo::rerun-if-changed=src/glrmask.udl");
    #[cfg(feature = "scaffolding")]
    uniffi_build::generate_scaffolding_for_crate("src/glrmask.udl", "glrmask_ffi")
        .expect("the interface definition is valid");
}
