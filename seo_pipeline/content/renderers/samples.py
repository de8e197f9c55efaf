"""Made-up pages on which a plan tries the layout: a leaf, a long hub, and one with every link."""

from dataclasses import replace

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.renderers.base import LINKS_PER_PAGE, Surroundings
from seo_pipeline.domain.content import Content, Identity, Link

IDENTITY = Identity("_trial")
TEXT = "Trial content"


def links() -> list[Link]:
    """List more than fit on one page."""
    return [Link(f"/trial/{n}/", f"Trial {n}") for n in range(LINKS_PER_PAGE + 1)]


def pages(config: SiteConfig) -> list[tuple[str, Content, Surroundings]]:
    many = links()
    plain = Content("Trial", "The words of a trial page.", f"<h1>Trial</h1><p>{TEXT}</p>")
    rich = replace(plain, structured_data={"@type": "Thing"}, noindex=True)
    navigation = {"breadcrumbs": many[:1], "related": many[1:3], "referrers": many[3:5]}
    types = (locale.type_of("_trial") for locale in config.all_locales.values())
    navigation["alternates"] = [many[0]._replace(type=name) for name in types]
    return [
        ("/trial/", plain, {}),
        ("/trial/", plain, {"children": many}),
        ("/trial/0/leaf/", rich, navigation),
    ]
