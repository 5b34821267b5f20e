//! Describes the columns of a dataset from the first release, whose manifest gives only their shapes.

use serde_json::Value;

use super::columns;
use crate::motion::{Channel, Quantity};
use crate::{contact, features};

/// In that release `features` was always a recipe's last stage.
pub(super) fn describe(stored: &mut [Channel], joints: usize, points: usize, recipe: &Value) {
    if stored.iter().any(|channel| channel.quantity != Quantity::Unknown) {
        return;
    }
    let mut known = Vec::from(columns::built_in(joints, points));
    known.push(contact::hands_near_channel());
    let last = recipe["stage"].as_array().and_then(|stages| stages.last()?.as_object());
    let mut options = last.cloned().unwrap_or_default();
    options.shift_remove("op");
    if let Ok(options) = serde_json::from_value::<features::Options>(options.into()) {
        known.extend(options.columns.iter().map(|kind| kind.channel(joints, &options)));
    }
    for channel in stored {
        let is_same = |other: &&Channel| {
            (&other.name, other.dtype, &other.shape)
                == (&channel.name, channel.dtype, &channel.shape)
        };
        if let Some(described) = known.iter().find(is_same) {
            *channel = described.clone();
        }
    }
}
