"""Exports from Search Console's UI, and lines of a web server's log."""

import zipfile
from datetime import UTC, datetime, timedelta

GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
BINGBOT = "Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)"
BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:130.0) Gecko/20100101 Firefox/130.0"
MEASURES = "Clicks,Impressions,CTR,Position"
QUERIES = f"Top queries,{MEASURES}\ntowns,5,50,10%,2\nold towns,1,50,2%,3\n"


def chart(last, days):
    rows = (f"{last - timedelta(n)},1,10,10%,3\n" for n in range(days))
    return f"Date,{MEASURES}\n" + "".join(rows)


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return path


def log_line(path, at, status=200, agent=GOOGLEBOT):
    time = f"{datetime.fromtimestamp(at, UTC):%d/%b/%Y:%H:%M:%S +0000}"
    return f'192.0.2.1 - - [{time}] "GET {path} HTTP/1.1" {status} 512 "-" "{agent}"\n'
