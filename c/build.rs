//! Names the shared library in itself. Otherwise a program that is linked with it by its path looks for it only there.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("linux" | "android" | "freebsd") => println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libspvdx_c.so"),
        Ok("macos") => println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libspvdx_c.dylib"),
        _ => {}
    }
}
