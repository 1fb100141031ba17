//! Whether a command can start, asked before anything is claimed for it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::act::Landed;
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::base::files::is_executable;

/// What to start for `program`. `./agent.sh` means the file that the user sees, which a new work tree may lack.
pub fn resolve(landed: &Landed<'_>, program: &OsStr) -> Result<OsString> {
    let environment = &landed.guard.repo.environment;
    let cannot =
        |why: &str, hint: &str| Err(Error::usage(format!("cannot start {}: {why}", program.display())).hint(hint));
    if Path::new(program).components().count() < 2 {
        if search(environment, program).is_none() {
            return cannot("it is not on the PATH", "for a file in this folder, write `./` before its name.");
        }
        return Ok(program.to_owned());
    }
    let Some(seen) = spellings(environment.here.join(program)).find(|path| path.exists()) else {
        let (name, code) = (program.to_string_lossy(), landed.guard.tip(landed.code_tip())?.tree);
        if landed.reader.objects.file(code, name.trim_start_matches("./")).is_ok_and(|file| file.is_some()) {
            return Ok(program.to_owned());
        }
        return cannot("there is no such file", "give the command and its arguments as separate words after `--`.");
    };
    if !is_executable(&seen) {
        return cannot("it is not executable", "name a program, or make this one with `chmod +x`.");
    }
    match interpreter(&seen) {
        Some(interpreter) if cfg!(unix) && interpreter.is_absolute() && !is_executable(&interpreter) => cannot(
            &format!("its first line names {interpreter:?}, which is no program"),
            "mend that line. The file must have Unix line ends.",
        ),
        _ => Ok(seen.into()),
    }
}

fn search(environment: &Environment, program: &OsStr) -> Option<PathBuf> {
    let named = |name: &&OsString| name.eq_ignore_ascii_case("PATH");
    let path =
        environment.text("PATH").or_else(|| environment.text(environment.variables.keys().find(named)?.to_str()?));
    let path = path.unwrap_or_else(|| "/usr/bin:/bin".into());
    let folders = path.split(if cfg!(windows) { ';' } else { ':' }).map(|folder| environment.here.join(folder));
    folders.flat_map(|folder| spellings(folder.join(program))).find(|path| is_executable(path))
}

fn spellings(path: PathBuf) -> impl Iterator<Item = PathBuf> {
    let with_suffix = path.with_added_extension(if cfg!(windows) { "exe" } else { "" });
    [path, with_suffix].into_iter()
}

fn interpreter(script: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    File::open(script).ok()?.take(256).read_to_end(&mut start).ok()?;
    let line = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    line.trim_start_matches([' ', '\t']).split([' ', '\t', '\n']).next().map(PathBuf::from)
}
