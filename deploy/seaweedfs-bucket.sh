#!/bin/sh
# Succeeds once the bucket "wordvane" exists, and creates it if need be. Takes the address of SeaweedFS's master.
ask() { echo "$2" | timeout 8 weed shell -master="$1"; }
found() { ask "$1" s3.bucket.list | grep -qw wordvane; }

found "$1" || { ask "$1" "s3.bucket.create -name wordvane" && found "$1"; }
