use twox_hash::XxHash3_64;

use super::*;

/// For each target.
const CHANGED_INPUTS: u64 = 300;

const NUMBERS: [&str; 9] =
    ["0", "-1", "1e38", "1e-38", "1e300", "nan", "4294967296", "99999999999999999999", "0.999"];

/// `seed` with one fault, which follows from `case`.
fn changed(seed: &[u8], case: u64) -> Vec<u8> {
    let draw = |salt: u64, below: usize| {
        XxHash3_64::oneshot_with_seed(case, &[salt as u8]) as usize % below
    };
    let mut bytes = seed.to_vec();
    let at = draw(0, bytes.len());
    let end = bytes.len().min(at + 1 + draw(1, 16));
    match draw(2, 6) {
        0 => bytes.truncate(at),
        1 => bytes[at] ^= 1 << draw(3, 8),
        2 => bytes[at..end].fill([0, 0xff][draw(3, 2)]),
        3 => drop(bytes.drain(at..end)),
        _ => {
            let is_numeric = |byte: &&u8| byte.is_ascii_digit() || **byte == b'.';
            let start = at + seed[at..].iter().take_while(|byte| !is_numeric(byte)).count();
            let end = start + seed[start..].iter().take_while(is_numeric).count();
            bytes.splice(start..end, NUMBERS[draw(3, NUMBERS.len())].bytes());
        }
    }
    bytes
}

#[test]
fn every_parser_takes_its_seeds_and_survives_faults_in_them() {
    for Target { name, run, seeds } in TARGETS {
        let seeds = seeds();
        for seed in &seeds {
            assert!(run(seed), "{name} refuses {}", String::from_utf8_lossy(seed));
        }
        let seeds: Vec<_> = seeds.iter().filter(|seed| !seed.is_empty()).collect();
        let accepts = |case: &u64| {
            let input = changed(seeds[*case as usize % seeds.len()], *case);
            std::panic::catch_unwind(|| run(&input))
                .unwrap_or_else(|_| panic!("{name}, case {case}"))
        };
        let accepted = (0..CHANGED_INPUTS).filter(accepts).count() as u64;
        assert!(0 < accepted && accepted < CHANGED_INPUTS, "{name} accepts {accepted}");
    }
}
