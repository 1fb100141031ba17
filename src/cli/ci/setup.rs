//! The options of `init --forge`.

use crate::base::error::Result;
use crate::install::{Download, Forge, ForgeOptions};

#[derive(Clone, Copy, clap::ValueEnum)]
enum ForgeName {
    Github,
    Gitlab,
}

#[derive(clap::Args)]
pub struct ForgeArgs {
    /// Also write the CI job for this forge, and say which of its settings to switch on
    #[arg(long, value_enum, ignore_case = true)]
    forge: Option<ForgeName>,
    /// Where the CI job gets kanban-guard: the URL of a prebuilt .tar.gz, or a git URL to build from
    #[arg(long, value_name = "URL", requires_all = ["forge", "pin"])]
    source: Option<String>,
    /// The SHA-256 of that archive, or the commit to build
    #[arg(long, value_name = "HASH", requires = "source")]
    pin: Option<String>,
}

impl ForgeArgs {
    pub fn options(&self) -> Result<Option<ForgeOptions>> {
        let forge = match self.forge {
            Some(ForgeName::Github) => Forge::GitHub,
            Some(ForgeName::Gitlab) => Forge::GitLab,
            None => return Ok(None),
        };
        let download = self.source.as_ref().zip(self.pin.as_ref()).map(|(source, pin)| Download::new(source, pin));
        Ok(Some(ForgeOptions { forge, download: download.transpose()? }))
    }
}
