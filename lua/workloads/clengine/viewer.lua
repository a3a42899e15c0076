--- The public name of the ray caster's viewer.
return (require "clengine.raycast.viewer")
