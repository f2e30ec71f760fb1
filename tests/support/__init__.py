"""What several test modules share: generated recordings and loopback stand-ins for services."""
