fn main() -> std::process::ExitCode {
    spvdx_cli::main()
}
