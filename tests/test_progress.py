from chainmodes._progress import progress_bar, report


def test_a_log_names_each_stage_once(capsys):
    with progress_bar():
        for stage in ("Choosing", "Looking", "Choosing"):
            report(stage)
    assert capsys.readouterr().err.split() == ["Choosing", "Looking"]
