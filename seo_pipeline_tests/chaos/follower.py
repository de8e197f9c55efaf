"""The product's follower, with small batches and with faults patched in.

Usage: follower.py FOLDER_OF_ORDERS
"""

import sys

from seo_pipeline.launcher import follower
from seo_pipeline.stages.loop import Handler
from seo_pipeline.stages.publish.publisher import Publisher
from seo_pipeline_tests.chaos.orders import Orders
from seo_pipeline_tests.chaos.worker import BATCH, Saboteur

if __name__ == "__main__":
    Handler.batch_size = Publisher.batch_size = BATCH
    Saboteur(Orders(sys.argv[1])).install()
    follower.main()
