//! Names the shared library, or else a program would record the path at which it was linked.

fn main() {
    let argument = match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("linux") => "-Wl,-soname,libglrmask_c.so",
        Ok("macos") => "-Wl,-install_name,@rpath/libglrmask_c.dylib",
        _ => return,
    };
    println!("cargo::rustc-link-arg-cdylib={argument}");
    println!("cargo::rerun-if-changed=build.rs");
}
