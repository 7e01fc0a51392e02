"""Rate limits, as token buckets."""

import math
import time

POSTS_PER_SECOND = 1.0
POST_BURST = 20


class RateLimits:
    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self._buckets: dict[str, tuple[float, float]] = {}

    def wait_for_call(self, method: str, per_minute: int) -> int:
        return self._take(method, per_minute / 60, burst=per_minute)

    def wait_for_post(self, channel: str) -> int:
        return self._take(f"post {channel}", POSTS_PER_SECOND, POST_BURST)

    def _take(self, bucket: str, per_second: float, burst: int) -> int:
        """Take a token and return 0, or return the seconds until there is one."""
        if not self.enabled:
            return 0
        now = time.monotonic()
        tokens, counted = self._buckets.get(bucket, (burst, now))
        tokens = min(burst, tokens + (now - counted) * per_second)
        if tokens < 1:
            return math.ceil((1 - tokens) / per_second)
        self._buckets[bucket] = (tokens - 1, now)
        return 0
