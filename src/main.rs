fn main() -> std::process::ExitCode {
    gpubench::main()
}
