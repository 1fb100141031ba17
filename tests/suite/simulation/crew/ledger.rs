//! The truth about every claim and every file. It is kept from what the crew does, and never read from the board.

use std::collections::BTreeMap;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Live,
    InReview,
    /// Back in progress, on a board where the hand-in ended the lease.
    SentBack,
    /// Given up, or released once its lease had run out.
    Ended,
    Closed,
    Lost,
}

pub struct Claim {
    pub story: String,
    pub handle: String,
    pub fate: Fate,
    /// All times are written alike, so they compare as text. It is empty if the lease never runs out.
    pub lease_until: String,
    /// Its holder released it, and so writes no more under it.
    pub is_given_up: bool,
    pub branch: String,
    /// The files that the server's copy of the branch has.
    pub pushed: Vec<String>,
}

#[derive(Default)]
pub struct Ledger {
    pub claims: Vec<Claim>,
    /// Each story that is not done, with its latest claim.
    pub stories: BTreeMap<String, Option<usize>>,
    /// Each file that has not landed, with the claim that it was written under.
    pub unlanded: BTreeMap<String, Option<usize>>,
}

impl Ledger {
    pub fn claim(&mut self, story: &str, handle: &str, lease_until: String) -> usize {
        let number = self.claims.len();
        if let Some(Some(earlier)) = self.stories.insert(story.to_owned(), Some(number)) {
            self.claims[earlier].fate = Fate::Lost;
        }
        let (story, handle, branch) = (story.to_owned(), handle.to_owned(), format!("work-{number}"));
        self.claims.push(Claim {
            story,
            handle,
            fate: Fate::Live,
            lease_until,
            is_given_up: false,
            branch,
            pushed: Vec::new(),
        });
        number
    }

    pub fn has_run_out(&self, claim: usize, now: &str) -> bool {
        let end = &self.claims[claim].lease_until;
        !end.is_empty() && end.as_str() < now
    }

    pub fn with_fate(&self, fates: &[Fate]) -> Vec<usize> {
        let latest = self.stories.values().flatten().copied();
        latest.filter(|claim| fates.contains(&self.claims[*claim].fate)).collect()
    }

    pub fn unlanded_under(&self, claim: usize) -> Vec<String> {
        self.unlanded.iter().filter(|(_, under)| **under == Some(claim)).map(|(file, _)| file.clone()).collect()
    }

    /// Takes note of the files that `main` has. Gives one that arrived though its claim was lost.
    pub fn landed(&mut self, files: &str) -> Option<String> {
        let mut stale = None;
        for file in files.lines() {
            if self.unlanded.remove(file).flatten().is_some_and(|claim| self.claims[claim].fate == Fate::Lost) {
                stale = Some(file.to_owned());
            }
        }
        stale
    }
}
