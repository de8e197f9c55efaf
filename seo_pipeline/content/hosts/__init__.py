"""The files from which each web host learns a site's redirects, its 404 page and its types."""

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.hosts.apache import Apache
from seo_pipeline.content.hosts.base import AnyHost
from seo_pipeline.content.hosts.nginx import Nginx
from seo_pipeline.content.hosts.static_hosts import Cloudflare, Netlify

_HOSTS = {"netlify": Netlify, "cloudflare": Cloudflare, "nginx": Nginx, "apache": Apache}


def host_of(config: SiteConfig) -> AnyHost:
    return (_HOSTS[config.host] if config.host else AnyHost)(config)
