//! Takes over the programs of an earlier build that nothing has touched.

use shader_package::Donor;

use crate::manifest::{Changes, Dependencies, Manifest, Memo, Survey};
use crate::{ProgramSource, files};

/// An earlier build, and what has changed since.
pub struct Previous<'a> {
    pub manifest: &'a Manifest,
    pub changes: Changes,
    pub package: &'a [u8],
}

pub(crate) struct Carrier<'a> {
    pub donor: Donor<'a>,
    previous: Previous<'a>,
    /// The earlier memos that have not been reached, the last first.
    ahead: Vec<Memo>,
    /// Those that were reached and not carried over.
    replaced: Vec<Memo>,
    /// How many programs were carried over.
    carried: usize,
    /// The new index of each earlier dependency.
    moved: Vec<Option<u32>>,
}

impl<'a> Carrier<'a> {
    /// Gives `None` if nothing of the earlier build can be used.
    pub fn new(previous: Previous<'a>) -> Option<Self> {
        let Previous { manifest, ref changes, package } = previous;
        if changes.survey.is_none() || files::digest(package) != manifest.package {
            return None;
        }
        let mut ahead: Vec<Memo> = shader_wire::decode(&manifest.memos)?;
        ahead.reverse();
        let (donor, moved) = (Donor::new(package).ok()?, vec![None; manifest.dependencies.len()]);
        Some(Self { donor, previous, ahead, replaced: Vec::new(), carried: 0, moved })
    }

    /// The survey that the changes were found with.
    pub fn take_survey(&mut self) -> Option<Survey> {
        self.previous.changes.survey.take()
    }

    /// The memo of `source` if it still holds, with its dependencies added to `now`. Sources come sorted by name.
    pub fn take(&mut self, source: &ProgramSource, now: &mut Dependencies) -> Option<Memo> {
        let Previous { manifest, changes, .. } = &self.previous;
        while let Some(mut memo) = self.ahead.pop_if(|memo| memo.source.name <= source.name) {
            let is_stale = memo.dependencies.iter().any(|index| changes.is_stale[*index as usize]);
            if is_stale || memo.is_broken_header || memo.source != *source {
                self.replaced.push(memo);
                continue;
            }
            for index in &mut memo.dependencies {
                let dependency = &manifest.dependencies[*index as usize];
                *index = *self.moved[*index as usize].get_or_insert_with(|| now.index_of(dependency.clone()));
            }
            self.carried += usize::from(memo.report.is_some());
            return Some(memo);
        }
        None
    }

    /// Whether the new build's `memos` report the same programs as the earlier one's.
    pub fn has_same_reports(mut self, memos: &[Memo]) -> bool {
        self.replaced.append(&mut self.ahead);
        self.replaced.retain(|memo| memo.report.is_some());
        let is_kept = |old: &Memo| {
            let found = memos.binary_search_by(|memo| memo.source.name.cmp(&old.source.name));
            found.is_ok_and(|index| memos[index].report == old.report)
        };
        memos.iter().filter(|memo| memo.report.is_some()).count() == self.carried + self.replaced.len()
            && self.replaced.iter().all(is_kept)
    }
}
