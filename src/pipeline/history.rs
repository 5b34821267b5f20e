//! Earlier datasets: keeping their splits, and guarding against replacing one by mistake.

use super::Recipe;
use super::split::{Earlier, Located, Matched, Placements};
use crate::base::{Code, Error, Note, Result, resolve};
use crate::dataset::{CLIPS, is_dataset};
use crate::source::Input;

pub(super) struct History {
    /// The dataset that is in the output folder.
    own: Option<Earlier>,
    /// The one that `split.from` names.
    named: Option<Earlier>,
}

/// A [`History`] beside this run's takes.
pub(super) struct MatchedHistory<'a> {
    pub(super) own: Option<Matched<'a>>,
    named: Option<Matched<'a>>,
}

impl History {
    pub(super) fn read(recipe: &Recipe, warnings: &mut Vec<Note>) -> Result<Self> {
        let (output, rule) = (&recipe.output.path, &recipe.split);
        let own = is_dataset(output).then(|| Earlier::read(output, rule)).transpose();
        // A damaged dataset must stay repairable by a rerun.
        let own = own.unwrap_or_else(|_| {
            let message = format!(
                "the earlier {CLIPS} cannot be read, so every take was placed by [split] anew"
            );
            warnings.push(Note::new(Code::SplitHistoryLost, message));
            None
        });
        let named =
            rule.from.as_ref().map(|from| Earlier::read(&resolve(&recipe.folder, from), rule));
        Ok(Self { own, named: named.transpose()? })
    }

    /// The datasets whose splits are kept, lowest priority first.
    fn binding(&self) -> impl Iterator<Item = &Earlier> {
        self.own.iter().filter(|own| own.has_same_rule).chain(&self.named)
    }

    /// The provisional split of each take, used until all tasks are done.
    pub(super) fn placements(&self) -> Placements {
        self.binding().flat_map(Earlier::placements).collect()
    }

    /// Fails if the dataset has clips from a link, folder or archive that cannot be reached now.
    pub(super) fn check_inputs(&self, inputs: &[Input]) -> Result<()> {
        let Some(own) = &self.own else { return Ok(()) };
        if let Some(lost) = own.drew_on(inputs.iter().filter(|input| input.fault().is_some())) {
            let cause = lost.fault().map(Error::message).unwrap_or_default();
            let message = format!(
                "{cause}. The dataset has clips from here, so it was left as it is; to go on \
                 without them, pass --force"
            );
            return Err(Error::new(Code::InputLost, message).in_file(lost.path().display()));
        }
        Ok(())
    }

    pub(super) fn matched(&self, takes: &[Located]) -> MatchedHistory<'_> {
        let [own, named] = [&self.own, &self.named].map(|one| Some(one.as_ref()?.matched(takes)));
        MatchedHistory { own, named }
    }
}

impl MatchedHistory<'_> {
    /// The datasets whose splits are kept, highest priority first.
    pub(super) fn binding(&self) -> Vec<&Matched<'_>> {
        self.named.iter().chain(self.own.iter().filter(|own| own.earlier().has_same_rule)).collect()
    }

    /// The dataset against which changes of split are reported.
    pub(super) fn reference(&self) -> Option<&Matched<'_>> {
        self.own.as_ref().or(self.named.as_ref())
    }

    /// Fails if the output holds a dataset of other takes. Renamed files are the same takes, so this
    /// is known only once they are read.
    pub(super) fn check_takes(&self, recipe: &Recipe) -> Result<()> {
        if self.own.as_ref().is_none_or(|own| own.shares_input) {
            return Ok(());
        }
        let message = "this holds a dataset that shares no input with this run, so it was left as \
                       it is; choose another output, or pass --force to replace it";
        Err(Error::new(Code::OutputOtherDataset, message).in_file(recipe.output.path.display()))
    }
}
