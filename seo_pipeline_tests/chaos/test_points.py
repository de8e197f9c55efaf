"""Points are named in strings, which a rename misses. The tests that use them are all slow."""

from unittest.mock import patch

from seo_pipeline_tests.chaos import points
from seo_pipeline_tests.chaos.orders import Orders
from seo_pipeline_tests.chaos.worker import Saboteur


def test_every_point_is_at_a_function_of_the_product(tmp_path):
    with patch.object(points, "around") as around:
        Saboteur(Orders(tmp_path)).install()
    assert around.called
    for call in around.call_args_list:
        assert callable(getattr(*points.find(call.args[0])))
