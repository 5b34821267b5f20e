use super::*;
use crate::motion::{Contacts, Event, EventKind, Flags, Gait, GaitName, Side};

/// Gait at 10 fps and 1 m/s, from toes that are down at each `#`.
fn gait_of(left: &str, right: &str) -> Gait {
    let seconds = (left.len() as f64 - 0.5) / 10.0;
    let mut clip = puppet(seconds, 10.0, |time| (Vec3::z() * time, [Vec3::z() * time; 6]));
    let mut touching = Flags::zeros(left.len(), 6);
    for (toe, marks) in [(1, left), (3, right)] {
        touching.set_column(toe, &marks.chars().map(|mark| mark == '#').collect::<Vec<_>>());
    }
    let planted = touching.clone();
    clip.annotations.contacts =
        Some(Contacts { touching, planted, ground_velocity: Vec3::zeros() });
    run_defaults(clip, &["gait"]).annotations.gait.unwrap()
}

#[test]
fn a_cycle_runs_from_a_strike_that_was_seen_to_the_next() {
    let gait = gait_of("#..#####...##", "####...#####.");
    let [cycle] = gait.cycles[..] else { panic!("{:?}", gait.cycles) };
    assert_eq!((cycle.side, cycle.start, cycle.end), (Side::Left, 3, 11));
    assert_eq!((cycle.stance_ratio, cycle.double_support_ratio), (5.0 / 8.0, 2.0 / 8.0));
    assert!((cycle.stride_m - 0.8).abs() < 1e-6);
    let phase = [2, 3, 7, 11].map(|frame| gait.phase[frame]);
    assert_eq!(phase, [[-1.0, -1.0], [0.0, -1.0], [0.5, -1.0], [-1.0, -1.0]]);
    let event = |point, kind, frame| Event { point, kind, frame };
    let (up, down) = (EventKind::LiftOff, EventKind::Strike);
    assert_eq!(gait.events[..3], [event(1, up, 1), event(1, down, 3), event(3, up, 4)]);
    assert_eq!(gait.events.len(), 7);
}

#[test]
fn a_pause_is_no_cycle() {
    let gait = gait_of(&format!(".{}..#", "#".repeat(40)), &"#".repeat(44));
    assert!(gait.cycles.is_empty() && gait.phase.iter().all(|&phase| phase == [-1.0; 2]));
}

#[test]
fn the_sample_walk_has_the_gait_it_was_made_with_even_in_place() {
    let mut in_place = sample(GAME_WALK);
    hold_in_place(&mut in_place);
    for clip in [sample(GAME_WALK), in_place] {
        let clip = run_defaults(clip, &["contacts", "gait"]);
        let cycles = &clip.annotations.gait.as_ref().unwrap().cycles;
        assert!(cycles.len() >= 5);
        for cycle in cycles {
            assert!((cycle.stride_m / clip.body.leg_length - 1.5).abs() < 0.03, "{cycle:?}");
            assert!((cycle.stance_ratio - 0.61).abs() < 0.06, "{cycle:?}");
        }
    }
}

#[test]
fn a_loop_has_a_cycle_for_each_foot_and_a_phase_in_every_frame() {
    for (start, closes) in [(0, true), (5, false)] {
        let clip = run_defaults(super::rough::sprint(start, closes), &["contacts", "gait"]);
        let gait = clip.annotations.gait.unwrap();
        let found = Vec::from_iter(gait.cycles.iter().map(|own| (own.end - own.start, own.gait)));
        assert_eq!(found, [(16, Some(GaitName::Run)); 2]);
        for (frame, phase) in gait.phase.iter().enumerate() {
            assert_eq!(*phase, [0, 8].map(|lag| ((frame + start + lag) % 16) as f32 / 16.0));
        }
        assert_eq!(gait.events.len(), 4);
    }
}

#[test]
fn an_animal_has_the_cycles_of_its_hind_paws() {
    let mut clip = puppet(2.0, 10.0, |time| (Vec3::z() * time, [Vec3::z() * time; 6]));
    clip.body.contact_points.truncate(4);
    let mut touching = Flags::zeros(clip.frames(), 4);
    for (paw, lag) in [0, 4, 4, 0].into_iter().enumerate() {
        clip.body.contact_points[paw].name = ContactPoint::PAWS[paw].to_owned();
        touching.set_column(paw, &Vec::from_iter((0..21).map(|frame| (frame + lag) % 8 < 3)));
    }
    let (planted, ground_velocity) = (touching.clone(), Vec3::zeros());
    clip.annotations.contacts = Some(Contacts { touching, planted, ground_velocity });
    let cycles = run_defaults(clip, &["gait"]).annotations.gait.unwrap().cycles;
    let found = Vec::from_iter(cycles.iter().map(|own| (own.side, own.start, own.gait)));
    let trot = Some(GaitName::Trot);
    assert_eq!(found, [(Side::Left, 4, trot), (Side::Right, 8, trot), (Side::Left, 12, trot)]);
}
