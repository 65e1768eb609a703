"""Link prediction on graphs without relation types."""
