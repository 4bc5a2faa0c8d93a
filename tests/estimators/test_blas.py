from threadpoolctl import threadpool_info, threadpool_limits

from chainmodes._estimators.blas import one_blas_thread


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_overlapping_calls_leave_the_users_setting_as_it_was():
    with threadpool_limits(2, "blas"):
        before, first, second = blas_threads(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert not before or 1 in blas_threads()
        assert blas_threads() == before
