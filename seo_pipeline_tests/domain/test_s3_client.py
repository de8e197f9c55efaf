from contextlib import closing

from seo_pipeline.domain.s3_client import connect


def test_the_users_addressing_style_holds_unless_the_site_names_an_endpoint(tmp_path, monkeypatch):
    (tmp_path / "config").write_text("[default]\ns3 =\n  addressing_style = virtual\n")
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "unused")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "unused")
    for endpoint, style in [(None, "virtual"), ("http://127.0.0.1:9", "path")]:
        with closing(connect(endpoint, "us-east-1")) as client:  # which sends nothing yet
            assert client.meta.config.s3["addressing_style"] == style
