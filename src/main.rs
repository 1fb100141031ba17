fn main() -> std::process::ExitCode {
    kanban_guard::run()
}
