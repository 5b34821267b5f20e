//! Finding the inputs that each mark is about.

use std::collections::HashMap;

use super::Mark;
use crate::base::spelling::composed;
use crate::motion::{is_piece, take_of};
use crate::source::Input;

/// Gives each input its marks, and returns those that fit none.
///
/// A dataset among the inputs has a clip for each mirror, speed and piece of a take, all timed by
/// the take's source. A mark on one of them goes to all.
pub(crate) fn join<'a>(marks: &'a [Mark], inputs: &mut [Input]) -> Vec<&'a Mark> {
    let (mut by_id, mut by_take) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
    for (index, input) in inputs.iter().enumerate() {
        let id = composed(&input.id).into_owned();
        if input.stored().is_some() {
            by_take.entry(take_of(&id)).or_default().push(index);
        }
        by_id.insert(id, index);
    }
    let mut strays = Vec::new();
    for mark in marks {
        let id = composed(&mark.source_clip_id);
        // Without its note, so that rewording that makes nothing stale.
        let bare = || Mark { note: String::new(), ..mark.clone() };
        let is_one_piece = mark.is_whole() && is_piece(&id);
        let mut files =
            std::iter::once(&*id).chain(id.rmatch_indices('#').map(|(end, _)| &id[..end]));
        if let Some(stored) = by_take.get(&take_of(&id)).filter(|_| !is_one_piece) {
            for &index in stored {
                let source_clip_id = inputs[index].id.clone();
                inputs[index].marks.push(Mark { source_clip_id, ..bare() });
            }
        } else if let Some(&index) = files.find_map(|file| by_id.get(file)) {
            inputs[index].marks.push(bare());
        } else {
            strays.push(mark);
        }
    }
    strays
}
