#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| kanban_guard_core::fuzzing::hook_input(data));
