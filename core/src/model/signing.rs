//! Whose keys signed a commit, and what to say when the right ones did not.

use std::cell::OnceCell;

use super::finding::{Finding, Weight};
use super::identity::same_handle;
use super::remedy::Remedy;
use super::rules::Rule;
use crate::base::words::clip;
use crate::git::{Objects, Oid, PublicKey, Signature};

const HOW_TO_SIGN: &str = "`git config gpg.format ssh`, `git config user.signingKey KEY-FILE` and \
                           `git config commit.gpgSign true` set git to sign.";

/// An entry of the `signers` setting.
#[derive(Debug, Clone)]
pub struct Signer {
    pub handle: String,
    pub keys: Vec<PublicKey>,
}

/// Where a commit's signature is to be found.
#[derive(Clone, Copy)]
pub enum Signing<'a> {
    Done(&'a Objects, Oid),
    /// A hook is looking at the commit before git signs it.
    ToCome {
        git_signs: bool,
    },
}

/// What a commit's signature proves. It is read on first use, so a commit that uses no authority costs nothing.
pub struct Attestation<'a> {
    signers: &'a [Signer],
    signing: Signing<'a>,
    signature: OnceCell<Signature>,
    /// False if the settings have lowered `signature-required` to a warning, or switched it off.
    pub is_enforced: bool,
}

pub fn has_keys(signers: &[Signer], handle: &str) -> bool {
    signers.iter().any(|signer| same_handle(&signer.handle, handle) && !signer.keys.is_empty())
}

impl<'a> Attestation<'a> {
    pub fn new(signers: &'a [Signer], signing: Signing<'a>, is_enforced: bool) -> Self {
        Self { signers, signing, signature: OnceCell::new(), is_enforced }
    }

    pub fn has_signers(&self) -> bool {
        !self.signers.is_empty()
    }

    pub fn is_needed_for(&self, handle: &str) -> bool {
        has_keys(self.signers, handle)
    }

    /// The handles that list the key which signed the commit.
    pub fn handles(&self) -> impl Iterator<Item = &'a str> {
        let is_own = |key: &PublicKey| matches!(self.signature(), Some(Signature::Valid(used)) if used == key);
        self.signers.iter().filter(move |signer| signer.keys.iter().any(is_own)).map(|signer| signer.handle.as_str())
    }

    /// Objects if `handle` has keys and none of them signed. `deed` is what the commit does in that name.
    pub fn require(&self, handle: &str, deed: &str) -> Option<Finding> {
        if !self.is_needed_for(handle) || self.handles().any(|signer| same_handle(signer, handle)) {
            return None;
        }
        self.objection(&format!("{deed} in the name of {}", clip(handle)), &clip(handle))
    }

    /// The finding for a `deed` that takes the signature of `entitled`, unless git is yet to sign and is set to.
    pub fn objection(&self, deed: &str, entitled: &str) -> Option<Finding> {
        let finding = |lack: &str, then: &str| {
            let help = format!(
                "this takes the signature of {entitled}, by a key listed under `signers`. If you have no such key, \
                 leave it to them.\n{HOW_TO_SIGN}\n{then}"
            );
            Finding::new(Rule::SignatureRequired, format!("{deed}, but {lack}"), help).remedy(Remedy::None)
        };
        match (self.signing, self.signature()) {
            (Signing::ToCome { git_signs: true }, _) => None,
            (_, None) => Some(
                finding("git is not set to sign with an SSH key", "Unless the commit is signed, it will be refused.")
                    .weight(Weight::Capped),
            ),
            (_, Some(signature)) => Some(finding(
                &self.describe(signature),
                "Then run the command again. A commit that you made yourself is signed by `git commit --amend --no-edit`.",
            )),
        }
    }

    fn describe(&self, signature: &Signature) -> String {
        match signature {
            Signature::Missing => "the commit is not signed".into(),
            Signature::Unread(kind) => format!("the commit has an {kind} signature, and only SSH signatures are read"),
            Signature::Bad(flaw) => format!("the commit's signature is bad: it {}", clip(flaw)),
            Signature::ByStranger(key) => format!("the commit is signed by another key, {}", key.fingerprint()),
            Signature::Valid(_) => {
                format!("the commit is signed by another key, that of {}", clip(self.handles().next().unwrap_or("")))
            }
        }
    }

    fn signature(&self) -> Option<&Signature> {
        let Signing::Done(objects, commit) = self.signing else { return None };
        let is_listed = |key: &PublicKey| self.signers.iter().any(|signer| signer.keys.contains(key));
        Some(self.signature.get_or_init(|| Signature::of(objects, commit, &is_listed)))
    }
}
