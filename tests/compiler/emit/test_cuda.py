"""The CUDA back end, in the simulator. With EQC_TEST_GPU=1, on the GPU."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ON_GPU = bool(os.environ.get("EQC_TEST_GPU"))
stand_in = pytest.mark.skipif(ON_GPU, reason="it puts the host in the place of a library of the GPU")


def python(*arguments, **environment):
    return subprocess.run([sys.executable, *arguments], env=os.environ | environment, capture_output=True, text=True)


def holds(call, module="support.cuda_checks", **environment):
    """Numba chooses the simulator as it is imported, so that takes a new process."""
    folders = [str(Path(__file__).parents[2] / name) for name in ("", "compiler/driver")]
    code = f"import sys\nsys.path[:0] = {folders}\nfrom {module} import *\n{call}"
    done = python("-c", code, NUMBA_ENABLE_CUDASIM=str(int(not ON_GPU)), **environment)
    assert done.returncode == 0, done.stderr


def test_every_kind_of_kernel():
    holds("every_kind_of_kernel(); a_skipped_term_need_not_be_finite()")


@pytest.mark.slow
@pytest.mark.skipif(ON_GPU, reason="there every test has them")
def test_every_kind_of_kernel_with_the_blocks_and_warps_of_a_gpu():
    holds("every_kind_of_kernel(1)", EQC_SIMULATE_FULL_BLOCKS="1")


def test_the_true_batch_and_the_memory_of_the_device():
    holds(
        "a_long_sum_over_the_true_batch_is_divided_among_blocks(); buffers_share_memory_and_idle_plans_make_room();"
        "an_evaluation_that_does_not_fit_goes_in_chunks()"
    )


def test_random_specs_train_like_the_evaluator():
    call = "for seed in EVERY_MOVE: assert_trains_like_the_evaluator(seed, 'cuda', 'float64', length=1, largest=4)"
    holds(call, "test_properties")


@pytest.mark.slow
def test_larger_random_specs_do():
    call = (
        "for seed in EVERY_MOVE: assert_trains_like_the_evaluator(300 + seed, 'cuda', 'float32', length=2, largest=10)"
    )
    holds(call, "test_properties")


def test_functions_as_numba_types_them():
    holds("functions_as_numba_types_them()")


def test_a_checkpoint_moves_between_back_ends(tmp_path):
    holds(f"checkpoints_move_between_back_ends({str(tmp_path / 'model.safetensors')!r})")


@stand_in
def test_calls_of_cublas_and_replays_of_a_step():
    holds("calls_of_cublas(); replays_of_a_recorded_step()")


def test_without_a_gpu_it_says_what_is_missing():
    done = python("-m", "eqc", "train", "mlp", "--backend", "cuda", NUMBA_ENABLE_CUDASIM="0", NUMBA_DISABLE_CUDA="1")
    assert done.returncode == 2 and ("eqc[cuda]" in done.stderr or "no NVIDIA GPU" in done.stderr)
