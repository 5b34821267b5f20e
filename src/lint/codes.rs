//! The codes of findings.

use crate::base::Code;

/// Those that a rules file may grade. A file that cannot be read is always an error.
pub(super) const CODES: &[Code] = &[
    Code::LintNotFinite,
    Code::LintKeyOrder,
    Code::LintQuaternionNorm,
    Code::LintQuaternionFlip,
    Code::LintRepeatedChannel,
    Code::LintRepeatedClipName,
    Code::LintRepeatedBoneName,
    Code::LintAccidentalName,
    Code::LintScaleAnimated,
    Code::LintScaleNotOne,
    Code::LintArmatureTransform,
    Code::LintMixedSkins,
    Code::LintStaticChannel,
    Code::LintIdleTail,
    // Against a model.
    Code::LintModelUnknownBone,
    Code::LintModelMissingBone,
    Code::LintModelHierarchy,
    Code::LintModelBindPose,
    // From the rules file.
    Code::LintEventMoved,
    Code::LintEventMs,
    Code::LintEventOutside,
    Code::LintExtrasLength,
    Code::LintForbiddenBone,
    Code::LintFps,
    Code::LintHandOff,
    Code::LintLength,
    Code::LintLoopPose,
    Code::LintLoopVelocity,
    Code::LintNoMatch,
    Code::LintRequiredClip,
    Code::LintStateClip,
    Code::LintUnkeyedBone,
    Code::LintUnusedClip,
];
