//! The reader against packs that git wrote, whole and damaged.

use std::io::Write;
use std::process::{Command, Stdio};

use proptest::prelude::*;
use proptest::sample::Index;

use super::*;

fn git(folder: &Path, line: &str, input: &str) -> String {
    let mut git = Command::new("git");
    git.args(line.split(' ')).current_dir(folder).env("GIT_DIR", folder).env("GIT_CONFIG_GLOBAL", "/dev/null");
    let mut child = git.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "git {line}");
    String::from_utf8(output.stdout).unwrap()
}

/// A repository with a pack for each of twelve versions of a file that grows past the size of a small link.
fn twelve_packs() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    git(folder.path(), "init -q --bare", "");
    let commit = |version: usize| {
        let text: String = (0..version * 90).map(|line| format!("line {}\n", line * 7919 % 100_003)).collect();
        let head = "commit refs/heads/main\ncommitter a <a@example.com> 1 +0000\ndata 0\n";
        format!("{head}M 100644 inline file\ndata {}\n{text}\ncheckpoint\n", text.len())
    };
    git(folder.path(), "-c fastimport.unpackLimit=0 fast-import --quiet", &(1..=12).map(commit).collect::<String>());
    folder
}

#[test]
fn every_object_has_its_own_hash_however_it_is_packed() {
    let (folder, hash) = (twelve_packs(), gix::hash::Kind::Sha1);
    let listed = git(folder.path(), "cat-file --batch-all-objects --batch-check=%(objectname)", "");
    let ids: Vec<Oid> = listed.lines().map(|id| id.parse().unwrap()).collect();
    assert_eq!(ids.len(), 36);
    let loose: Oid = git(folder.path(), "hash-object -w --stdin", "loose").trim().parse().unwrap();
    for packing in
        ["version", "multi-pack-index write", "repack -adfq", "-c repack.useDeltaBaseOffset=false repack -adfq"]
    {
        git(folder.path(), packing, "");
        let packs = Packs::open(&[folder.path().join("objects")], hash, folder.path());
        let mut reader = PackReader::new();
        for id in &ids {
            let (kind, bytes) = reader.read(&packs, *id, 1 << 20).unwrap();
            assert_eq!(gix::objs::compute_hash(hash, kind, &bytes).unwrap(), *id, "{packing}");
            assert!(PackReader::new().read(&packs, *id, bytes.len() - 1).is_none(), "{packing}: over the limit");
        }
        assert!(packs.is_loose(loose) && !packs.contains(loose), "{packing}");
    }
}

#[test]
fn a_damaged_pack_is_declined_without_a_panic() {
    let folder = twelve_packs();
    git(folder.path(), "repack -adfq", "");
    let files = folder.path().join("objects/pack").read_dir().unwrap().map(|file| file.unwrap().path());
    let pack = files.into_iter().find(|path| path.extension().is_some_and(|end| end == "pack")).unwrap();
    let [index, pack] = [pack.with_extension("idx"), pack].map(|path| std::fs::read(path).unwrap());
    let whole = read_raw(&index, &pack).unwrap();
    assert!(whole.iter().all(|(_, bytes)| bytes.is_some()));
    let cut_short = read_raw(&index, &pack[..pack.len() / 2]).unwrap();
    assert!(cut_short.iter().any(|(_, bytes)| bytes.is_none()));
    assert!(cut_short.iter().zip(&whole).all(|(read, whole)| read.1.is_none() || read == whole));
    proptest!(crate::seeded(), |(at: Index, byte: u8)| {
        let mut damaged = pack.clone();
        *at.get_mut(&mut damaged) = byte;
        prop_assert_eq!(read_raw(&index, &damaged).unwrap().len(), whole.len());
    });
}
