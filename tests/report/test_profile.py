import re
from pathlib import Path

import pytest

from codecite.report.profile.evidence import RuleMatcher
from codecite.report.rules import data_file
from tests.report.pages import in_order, parts
from tests.report.samples import FRAMEWORK, ONE_SCRIPT


def by_status(report):
    found = {"implemented": set(), "delegated": set(), "mentioned": set(), "absent": set()}
    for name, feature in report.training.features.items():
        assert bool(feature.evidence) == (feature.status != "absent")
        found[feature.status].add(name)
    return found


def test_one_script_gets_a_profile_in_which_keywords_are_only_mentions(indexed, tmp_path):
    report = indexed("script", ONE_SCRIPT).report(tmp_path)
    found = by_status(report)
    assert found["implemented"] == {"checkpoint_save_load"}
    assert found["delegated"] == {
        *("ddp", "data_parallel", "all_reduce", "comm_overlap"),
        *("mixed_precision", "flash_attention"),
    }
    assert found["mentioned"] == {
        *("fsdp", "tensor_parallel", "pipeline_parallel"),
        *("all_gather", "reduce_scatter", "distributed_optimizer"),
    }
    assert [(entry.path, entry.purpose) for entry in report.training.entry_points] == [
        ("train.py", "training")
    ]


def test_a_model_is_known_by_its_structure(indexed, tmp_path):
    report = indexed("script", ONE_SCRIPT).report(tmp_path)
    assert [(model.name, model.evidence) for model in report.training.models] == [
        ("Tinker", ("train.py:20",))
    ]
    page = Path(report.files[1]).read_text()
    assert "| `Tinker` | multi-head | learned | GELU | LayerNorm |" in page
    assert in_order(page, "`words`", "`Block` × N", "`norm`", "`out`", "`head`")
    assert in_order(page, "| Training loop", "| Backward pass", "| Update step", "| Saving")


def test_own_code_is_told_from_libraries_stubs_and_tests(indexed, tmp_path):
    report = indexed("framework", FRAMEWORK).report(tmp_path)
    found = by_status(report)
    assert found["implemented"] == {"tensor_parallel", "all_reduce", "comm_overlap"}
    assert {"deepspeed", "distributed_optimizer"} <= found["delegated"]
    assert {"context_parallel", "all_to_all"} <= found["mentioned"]
    assert {"pipeline_parallel", "send_recv"} <= found["absent"]
    assert report.training.entry_points[0].purpose == "fine-tuning"
    sized = "| Tensor parallelism | `make_groups` | `LayoutConfig.tp_size` |"
    assert sized in Path(report.files[1]).read_text()


@pytest.mark.parametrize(
    ("function", "status"),
    [("sync_gradients", "implemented"), ("sync_tied_gradients", "delegated")],
)
def test_syncing_tied_weights_is_not_data_parallelism(indexed, tmp_path, function, status):
    source = f"import torch.distributed as dist\ndef {function}(flat):\n    dist.all_reduce(flat)\n"
    report = indexed(function, ONE_SCRIPT | {"comm.py": source}).report(tmp_path)
    assert report.training.features["data_parallel"].status == status


def test_a_module_states_its_parallel_strategy(indexed):
    said = parts(indexed("framework", FRAMEWORK).explain("kiln.tensor_parallel"))
    assert "Tensor parallelism: `RowParallelLinear`" in said["Parallel strategy"]


NO_PROFILE = {
    "images": """
        import torch
        model = torch.nn.Conv2d(3, 10, 3)  # no vocab_size, no lm_head
        model(torch.zeros(1)).sum().backward()
        """,
    "inference": """
        from transformers import AutoModelForCausalLM
        AutoModelForCausalLM.from_pretrained("x").generate()  # never calls backward
        """,
    "words": """
        def backward(vocab_size, lm_head):
            '''Like torch.'''
            return backward(vocab_size, lm_head)
        """,
}


@pytest.mark.parametrize("name", NO_PROFILE)
def test_other_repositories_get_no_profile(indexed, tmp_path, name):
    report = indexed(name, {"train.py": NO_PROFILE[name]}).report(tmp_path)
    assert report.training is None and not (tmp_path / "training.md").exists()


def test_every_rule_is_well_formed():
    """Most rules match nothing in a given repository, so a slip in one would go unseen."""
    profile = data_file("profile/training.toml")
    evidence = RuleMatcher(None, profile["terms"])
    stages = [stage for flow in profile["flow"] for stage in flow["stage"]]
    anchors = {"uses", "calls", "defines", "files", "follows"}
    for owner in (*profile["feature"].values(), *profile["condition"], *stages):
        for rule in owner["rule"]:
            assert len(anchors & set(rule)) == 1
            assert set(rule.get("follows", ())) <= set(profile["feature"])
            single = {"place", "unless", "text", "reaches", "code"} | anchors - {"follows"}
            assert set(rule) <= single | {"status", "how", "kinds", "body", "follows", "called"}
            for written in (*(rule[key] for key in single & set(rule)), *rule.get("body", ())):
                assert isinstance(evidence.pattern(written), re.Pattern)
