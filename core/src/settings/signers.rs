//! The `signers` setting.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::document::typed::{Pairs, objection};
use crate::git::PublicKey;
use crate::model::signing::Signer;

/// A type of its own, so that a malformed key is reported on its own line.
struct SignerKey(PublicKey);

impl<'de> Deserialize<'de> for SignerKey {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        PublicKey::parse(&String::deserialize(source)?).map(Self).map_err(|flaw| {
            let help = "paste the one line of the key's `.pub` file, as in \"ssh-ed25519 AAAAC3Nz… laptop\".";
            D::Error::custom(objection(format_args!("a key under `signers` {flaw}"), help))
        })
    }
}

pub fn read<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<Signer>, D::Error> {
    let Pairs(entries) = Pairs::<String, Vec<SignerKey>>::deserialize(source)?;
    let signer =
        |(handle, keys): (String, Vec<SignerKey>)| Signer { handle, keys: keys.into_iter().map(|key| key.0).collect() };
    Ok(entries.into_iter().map(signer).collect())
}
