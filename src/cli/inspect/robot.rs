//! A robot's anatomy as text.

use crate::base::counted;
use crate::cli::output::paragraph;
use crate::jobs::RobotFacts;
use crate::motion::Side;
use crate::report::table::columns;

pub(super) fn text(robot: &RobotFacts, actions: Vec<String>) -> Vec<String> {
    let vector = |values: [f32; 3]| {
        values.map(|value| format!("{:6.3}", (value * 1e3).round() / 1e3 + 0.0)).join(" ")
    };
    let (links, joints) =
        (counted(robot.links.len() as u64, "link"), counted(robot.joints.len() as u64, "joint"));
    let mut lines =
        vec![format!("{}: {links}, {joints}, legs of {:.2} m", robot.model, robot.leg_length_m)];
    lines.extend(paragraph(actions));

    let trunk = [
        ("pelvis", robot.pelvis.clone()),
        ("chest", robot.chest.clone()),
        ("forward", vector(robot.forward)),
        ("up", vector(robot.up)),
    ];
    let soles = robot.soles.iter().zip(Side::BOTH).map(|(sole, side)| {
        let (size, guess) = (sole.size, if sole.guessed { " (a guess)" } else { "" });
        let extent = format!(
            "{:.3} m under the ankle, {:.3} ahead, {:.3} behind, {:.3} to each side",
            size.depth_m, size.front_m, size.back_m, size.half_width_m
        );
        [format!("{} sole", side.name()), format!("{}: {extent}{guess}", sole.link)]
    });
    lines.extend(columns(
        trunk.into_iter().map(|(name, value)| [name.to_owned(), value]).chain(soles),
    ));

    lines.push("\nJoint centres at rest, in metres from the root:".to_owned());
    lines.extend(columns(
        robot.centres.iter().map(|(role, centre)| {
            [role.to_string(), centre.link.clone(), vector(centre.position_m)]
        }),
    ));

    lines.push("\nJoints, in the order of a CSV's columns:".to_owned());
    lines.extend(columns(robot.joints.iter().map(|joint| {
        let mimics = joint.mimics.as_ref().map(|leader| format!("mimics {leader}"));
        let bend = joint.straight.zip(joint.flexion).map(|(straight, sign)| {
            format!(
                "straight at {:.2}, bends {}",
                (straight * 1e2).round() / 1e2 + 0.0,
                if sign > 0.0 { "above" } else { "below" }
            )
        });
        [
            joint.name.clone(),
            mimics.or(joint.part.clone()).unwrap_or_else(|| "held at rest".to_owned()),
            joint
                .range
                .map_or("no range".to_owned(), |[low, high]| format!("{low:5.2} to {high:5.2}")),
            bend.unwrap_or_default(),
        ]
    })));
    lines
}
