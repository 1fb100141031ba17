//! SSH signatures on commits, verified in process. The only place that names ssh-key.

use std::fmt;

use gix::objs::CommitRefIter;
use ssh_key::public::KeyData;
use ssh_key::{HashAlg, SshSig};

use super::{Objects, Oid, Repo};

/// Git signs in this namespace, so that a signature made for another purpose cannot pass for a commit's.
const NAMESPACE: &str = "git";
const SHORTEST_RSA_BITS: u32 = 2048;
const OTHER_KINDS: [(&str, &str); 3] = [
    ("-----BEGIN PGP SIGNATURE", "OpenPGP"),
    ("-----BEGIN PGP MESSAGE", "OpenPGP"),
    ("-----BEGIN SIGNED MESSAGE", "X.509"),
];

/// An SSH public key, without its comment.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PublicKey(KeyData);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Signature {
    Missing,
    /// It is of the named kind, which is not read.
    Unread(&'static str),
    /// The text completes "the signature …".
    Bad(String),
    /// It names a key that is not listed, so it was not verified.
    ByStranger(PublicKey),
    Valid(PublicKey),
}

impl PublicKey {
    /// Reads the line of a `.pub` file. The error completes "the key …".
    pub fn parse(line: &str) -> Result<Self, String> {
        if line.contains("PRIVATE KEY") {
            return Err("is a private key, which must never be committed".into());
        }
        let words: Vec<&str> = line.split_whitespace().take(2).collect();
        let key = ssh_key::PublicKey::from_openssh(&words.join(" "));
        let key = key.map_err(|error| format!("is not an SSH public key ({error})"))?;
        match key.key_data() {
            KeyData::Rsa(rsa) if rsa.key_size() < SHORTEST_RSA_BITS => {
                Err(format!("is an RSA key of under {SHORTEST_RSA_BITS} bits"))
            }
            data @ (KeyData::Ed25519(_)
            | KeyData::Ecdsa(_)
            | KeyData::Rsa(_)
            | KeyData::SkEd25519(_)
            | KeyData::SkEcdsaSha2NistP256(_)) => Ok(Self(data.clone())),
            _ => Err("is not an Ed25519, ECDSA, RSA or security key".into()),
        }
    }

    /// The key that git is set to sign with, if that is an SSH key. `user.signingKey` is a key itself, or the file of
    /// either half of one.
    pub fn of_user(repo: &Repo) -> Option<Self> {
        let (value, path) = repo.config("user.signingKey").zip(repo.config_path("user.signingKey"))?;
        let path = repo.work_dir().map_or(path.clone(), |top| top.join(path));
        let public = if value.ends_with(".pub") { path } else { path.with_added_extension("pub") };
        let literal = value.strip_prefix("key::").unwrap_or(&value);
        Self::parse(literal).ok().or_else(|| Self::parse(&std::fs::read_to_string(public).ok()?).ok())
    }

    /// As `ssh-keygen -l` shows it.
    pub fn fingerprint(&self) -> String {
        self.0.fingerprint(HashAlg::Sha256).to_string()
    }
}

/// The line of a `.pub` file.
impl fmt::Display for PublicKey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&ssh_key::PublicKey::from(self.0.clone()).to_openssh().unwrap_or_default())
    }
}

impl Signature {
    /// The signature of `commit`. Only one by a key that `is_listed` is verified, so a pusher cannot pick a slow key.
    pub fn of(objects: &Objects, commit: Oid, is_listed: &dyn Fn(&PublicKey) -> bool) -> Self {
        let read = objects.with_commit(commit, |data| Some(Self::read(data, commit.kind(), is_listed)));
        read.unwrap_or_else(|error| Self::Bad(format!("cannot be read: {error}")))
    }

    fn read(commit: &[u8], hash: gix::hash::Kind, is_listed: &dyn Fn(&PublicKey) -> bool) -> Self {
        let (armor, signed) = match CommitRefIter::signature(commit, hash) {
            Ok(Some(parts)) => parts,
            Ok(None) => return Self::Missing,
            Err(_) => return Self::Bad("cannot be told from the commit's other headers, which are malformed".into()),
        };
        if let Some((_, kind)) = OTHER_KINDS.iter().find(|(start, _)| armor.starts_with(start.as_bytes())) {
            return Self::Unread(kind);
        }
        let signature = match SshSig::from_pem(armor.trim_ascii()) {
            Ok(signature) => signature,
            Err(error) => return Self::Bad(format!("is malformed ({error})")),
        };
        let key = PublicKey(signature.public_key().clone());
        if !is_listed(&key) {
            return Self::ByStranger(key);
        }
        let signed = without_other_signature(&signed.to_bstring(), hash);
        match ssh_key::PublicKey::from(key.0.clone()).verify(NAMESPACE, &signed, &signature) {
            Ok(()) => Self::Valid(key),
            Err(ssh_key::Error::Namespace) => Self::Bad(format!("was not made in the namespace `{NAMESPACE}`")),
            Err(_) => Self::Bad("does not match the commit".into()),
        }
    }

    /// Reads bytes as a commit of either hash, with every key listed.
    #[cfg(any(test, fuzzing))]
    pub fn of_raw(commit: &[u8]) -> [Self; 2] {
        [gix::hash::Kind::Sha1, gix::hash::Kind::Sha256].map(|hash| Self::read(commit, hash, &|_| true))
    }
}

/// With `extensions.compatObjectFormat` a commit has a signature for each hash, and git makes both over neither.
fn without_other_signature(commit: &[u8], hash: gix::hash::Kind) -> Vec<u8> {
    let other: &[u8] = if hash == gix::hash::Kind::Sha1 { b"gpgsig-sha256 " } else { b"gpgsig " };
    let end_of_headers = memchr::memmem::find(commit, b"\n\n").map_or(commit.len(), |gap| gap + 1);
    let (headers, message) = commit.split_at(end_of_headers);
    let mut kept = Vec::with_capacity(commit.len());
    let mut is_in_other = false;
    for line in headers.split_inclusive(|byte| *byte == b'\n') {
        is_in_other = line.starts_with(other) || is_in_other && line.starts_with(b" ");
        if !is_in_other {
            kept.extend(line);
        }
    }
    kept.extend(message);
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIGNED: &[u8] = include_bytes!("../../../fixtures/fuzz/signatures/ed25519");

    fn is_valid(commit: &[u8]) -> bool {
        matches!(Signature::read(commit, gix::hash::Kind::Sha1, &|_| true), Signature::Valid(_))
    }

    #[test]
    fn no_byte_outside_the_signature_can_change() {
        let find = |text: &str| memchr::memmem::find(SIGNED, text.as_bytes()).unwrap();
        let armor = find("-----BEGIN")..find("\n\n");
        assert!(is_valid(SIGNED));
        for at in (0..SIGNED.len()).filter(|at| !armor.contains(at)) {
            let mut changed = SIGNED.to_vec();
            changed[at] ^= 1;
            assert!(!is_valid(&changed), "byte {at}");
        }
    }

    #[test]
    fn a_signature_for_the_other_hash_is_not_signed() {
        let with = |added: &str| str::from_utf8(SIGNED).unwrap().replacen("\n\n", added, 1);
        assert!(is_valid(with("\ngpgsig-sha256 first\n second\n\n").as_bytes()));
        assert!(!is_valid(with("\ngpgsig-sha256 first\nencoding x\n\n").as_bytes()));
        assert!(!is_valid(with("\n\ngpgsig-sha256 in the message\n").as_bytes()));
    }

    /// No security key is at hand in a test, so these commits were signed once, in that format, by keys in software.
    #[test]
    fn security_keys_are_verified() {
        let ed25519 = include_str!("../../../fixtures/fuzz/signatures/sk-ed25519");
        for commit in [ed25519, include_str!("../../../fixtures/fuzz/signatures/sk-ecdsa")] {
            let [Signature::Valid(key), _] = Signature::of_raw(commit.as_bytes()) else { panic!("{commit}") };
            assert!(key.to_string().starts_with("sk-"));
            assert_eq!(PublicKey::parse(&format!("  {key}\tmy laptop ")), Ok(key));
            assert!(!is_valid(commit.replace("Accept", "Reject").as_bytes()));
        }
    }
}
